from django.urls import path, re_path

from sales.messaging.channels.api import views as api
from sales.messaging.channels.web import views as web
from sales.messaging.views import channels, conversations, outbox, rules, staged

_STAGED = r"^(?P<kind>channel|rule)s/(?P<slug>[\w-]+)"
_CONVERSATION = "conversations/<uuid:conversation_id>/"

urlpatterns = [
    path("chat/<uuid:channel_id>/", web.hosted_page),
    path("chat/<uuid:channel_id>/look", web.look),
    path("chat/<uuid:channel_id>/messages", web.messages),
    path("channel-api/<uuid:channel_id>/messages", api.messages),
    path("unsubscribe/<str:token>/", outbox.unsubscribe),
    path("conversations/", conversations.conversations, name="conversations"),
    path(_CONVERSATION, conversations.conversation, name="conversation"),
    path(f"{_CONVERSATION}take/", conversations.hand, {"back": False}, name="take_conversation"),
    path(f"{_CONVERSATION}hand-back/", conversations.hand, {"back": True}, name="hand_back"),
    path("outbox/", outbox.listing, name="outbox"),
    path("outbox/limits/", outbox.limits, name="outreach_limits"),
    path("outbox/to/<uuid:client_id>/", outbox.write, name="write_to_client"),
    path("outbox/<uuid:message_id>/", outbox.edit_draft, name="edit_draft"),
    path("channels/", channels.channel_list, name="channels"),
    path("channels/-/new/<slug:name>/", channels.edit_channel, name="new_channel"),
    path("channels/<slug:slug>/", channels.channel, name="channel"),
    path("channels/<slug:slug>/edit/", channels.edit_channel),
    path("rules/", rules.rule_list, name="rules"),
    path("rules/-/new/", rules.edit_rule, name="new_rule"),
    path("rules/<slug:slug>/", rules.rule, name="rule"),
    path("rules/<slug:slug>/edit/", rules.edit_rule),
    path("rules/<slug:slug>/cancel/", rules.cancel_follow_up, name="cancel_follow_up"),
    re_path(rf"{_STAGED}/switch/$", staged.switch),
    re_path(rf"{_STAGED}/delete/$", staged.delete),
]

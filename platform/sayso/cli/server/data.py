"""`sayso admin backup`, `restore` and `rotate-key`."""

from pathlib import Path

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from sayso import home
from sayso.cli.progress import working
from sayso.cli.server import installation
from sayso.errors import Conflict, Invalid

_WITH_SEVERAL_HOSTS = """\
The key comes from SAYSO_SECRET_KEY, which Sayso cannot change. To rotate it:
  1. Make a key: python3 -c 'import secrets; print(secrets.token_urlsafe(50))'
  2. On every host, put the new key in SAYSO_FALLBACK_KEYS, and restart.
  3. On every host, swap the two variables' values, and restart.
  4. Run this command again, on one host."""
_WHAT_ELSE = """\
The old key stays in {where}, where it only reads and verifies.
Once you remove it:
  - backups from before today need it to read their secrets, so keep a copy with them;
  - unsubscribe and password links that were already sent stop working;
  - people sign in again;
  - an idempotency key from before today is refused as a conflict;
  - an HTTP connector's page cursor from before today is refused.
API keys, OAuth tokens, passwords and triggers' URLs do not depend on the key."""


def backup(file: Path) -> None:
    installation.load()
    from sayso.installation import backups, keys, tables

    if not tables.applied_migrations():
        raise Invalid("There is no installation here. Check SAYSO_HOME and SAYSO_DATABASE_URL.")
    with working("Backing up"):
        backups.write_backup(file)
    print(f"Backed up to {file} ({file.stat().st_size / 1e6:,.1f} MB). It holds customer data.")
    print(
        f"It does not hold the secret key, which is in {keys.where()}. Keep a copy of that "
        "somewhere else: without it, the stored secrets cannot be read after a restore."
    )


def restore(file: Path, replace: bool) -> None:
    installation.load()
    from sayso.installation import backups, keys, restoring

    with backups.open_backup(file) as opened, installation.alone():
        was_running = _make_way(replace)
        with working("Restoring"):
            restoring.restore(opened)
    print(f"Restored the backup of {opened.manifest.taken_at:%Y-%m-%d %H:%M} UTC.")
    print(
        "Automation, unfinished runs, notifications and the outbox are held, so that nothing is "
        "done twice. An owner of each account releases them under Data in the dashboard."
    )
    if not _report_unreadable():
        print(f"Every stored secret can be read with the secret key in {keys.where()}.")
    if was_running:
        print("Restart Sayso on every host now.")


def _make_way(replace: bool) -> bool:
    """Returns whether Sayso is running."""
    from sayso.installation import backups, tables

    try:
        is_running, is_used = installation.is_running(), tables.has_rows("accounts_user")
        if is_running and not replace:
            raise Conflict("Sayso is running here. Stop it first, or add --replace.")
        if is_used and not replace:
            raise Conflict("This installation is not empty. Add --replace to overwrite all of it.")
        if is_used:
            kept = backups.write_automatic_backup("replaced", f"{timezone.now():%Y%m%d-%H%M%S}")
            print(f"What was here is backed up in {kept}.")
    except (DatabaseError, Invalid) as error:
        raise Invalid(
            f"The present database could not be saved, so it was not replaced. {error} "
            "If it is damaged, restore into an empty data folder or database."
        ) from None
    return is_running


def rotate_key(old_key_lost: bool) -> None:
    installation.load()
    installation.migrate(check_key=False)
    from sayso.installation import keys

    with installation.alone():
        if (mismatch := keys.mismatch()) and not old_key_lost:
            raise Conflict(mismatch)
        if not keys.is_from_environment():
            if installation.is_running():
                raise Conflict("Sayso is running, and would not know the new key. Stop it first.")
            settings.SECRET_KEY, *settings.SECRET_KEY_FALLBACKS = (
                home.replace_key(settings.SAYSO_HOME),
                *home.fallback_keys(settings.SAYSO_HOME),
            )
        elif not (settings.SECRET_KEY_FALLBACKS or old_key_lost):
            raise Invalid(_WITH_SEVERAL_HOSTS)
        count = keys.encrypt_again()
    print(f"{count:,} stored secrets are now under the key in {keys.where()}. Keep a copy of it.")
    _report_unreadable()
    if settings.SECRET_KEY_FALLBACKS:
        file = settings.SAYSO_HOME / "fallback_keys"
        print(
            _WHAT_ELSE.format(where="SAYSO_FALLBACK_KEYS" if keys.is_from_environment() else file)
        )


def _report_unreadable() -> bool:
    from sayso.installation import keys

    if lines := keys.unreadable():
        print(f"These secrets cannot be read with the secret key in {keys.where()}:")
        print(*(f"  - {line}" for line in lines), keys.SUPPLY_THE_KEY, sep="\n")
    return bool(lines)

// Offers what Sayso says can stand at the editor's cursor: keys, names and references.
const WORD = /[\w.-]/;

export function completeWhileTyping(editor, url, csrf) {
  let request;
  const ask = async (position) => {
    request?.abort();
    const { signal } = (request = new AbortController());
    const text = editor.getValue();
    const at = editor.session.doc.positionToIndex(position);
    const body = new URLSearchParams({ before: text.slice(0, at), after: text.slice(at) });
    const response = await fetch(url, { method: "POST", headers: { "X-CSRFToken": csrf }, body, signal });
    const { items } = await response.json();
    return items.map(({ name, then, kind, description }, index) => ({
      caption: name,
      value: name + then,
      meta: kind,
      docText: description || undefined,
      score: items.length - index,
    }));
  };
  const completer = {
    identifierRegexps: [WORD],
    triggerCharacters: ["{"],
    getCompletions: (_editor, _session, position, _prefix, give) =>
      ask(position).then(
        (found) => give(null, found),
        // Answering for a request that a newer one replaced would close the newer one's list.
        (error) => error.name === "AbortError" || give(null, []),
      ),
  };
  editor.setOptions({
    enableBasicAutocompletion: [completer],
    enableLiveAutocompletion: [completer],
    liveAutocompletionDelay: 150,
  });
}

// Talking to the server. Addresses are relative, so each carries the page's token.

// The connection can break before the answer or in the middle of it.
const orStopped = (promise, signal) =>
  promise.catch((error) => {
    throw signal?.aborted ? error : new Error("The server has stopped. Your text is kept in this browser; run `scfg play` again.");
  });

async function send(action, fields, signal) {
  const response = await orStopped(fetch(action, { method: "POST", body: JSON.stringify(fields), signal }), signal);
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(message), { isConflict: response.status === 409 });
}

export const call = async (action, fields = {}) => orStopped((await send(action, fields)).json());

export async function* answersTo(question, signal) {
  const reader = (await send("ask", question, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  const read = () => orStopped(reader.read(), signal);
  for (let chunk = await read(); !chunk.done; chunk = await read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines.filter(Boolean)) {
      signal.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

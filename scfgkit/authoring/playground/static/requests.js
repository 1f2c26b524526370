// Talking to the server. Addresses are relative, so each carries the page's token.

async function send(action, fields, signal) {
  let response;
  try {
    response = await fetch(action, { method: "POST", body: JSON.stringify(fields), signal });
  } catch (error) {
    throw signal?.aborted ? error : new Error("The server has stopped. Your text is kept; run `scfg play` again.");
  }
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  const message = isJson ? (await response.json()).error : await response.text();
  throw Object.assign(new Error(message), { isConflict: response.status === 409 });
}

export const call = async (action, fields = {}) => (await send(action, fields)).json();

export async function* answersTo(question, signal) {
  const reader = (await send("ask", question, signal)).body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    const lines = chunk.value.split("\n");
    lines[0] = unfinished + lines[0];
    unfinished = lines.pop();
    for (const line of lines.filter(Boolean)) {
      signal.throwIfAborted();
      yield JSON.parse(line);
    }
  }
}

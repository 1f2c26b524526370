// Starts `scfg lsp`, which does all the work.
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

let client;

exports.activate = async (context) => {
  const command = vscode.workspace.getConfiguration("scfgkit").get("command");
  const fileEvents = vscode.workspace.createFileSystemWatcher("**/*.{grammar,csv,tsv}");
  context.subscriptions.push(fileEvents);
  const options = { documentSelector: [{ language: "scfg" }], synchronize: { fileEvents } };
  client = new LanguageClient("scfgkit", "scfgkit", { command, args: ["lsp"] }, options);
  try {
    await client.start();
  } catch {
    vscode.window.showErrorMessage(
      `Could not start "${command} lsp". Install scfgkit with its extra "lsp", and set scfgkit.command to its scfg.`,
    );
  }
};

exports.deactivate = () => (client?.isRunning() ? client.stop() : undefined);

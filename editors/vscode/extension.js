// Starts `footlight lsp` once a file that it serves is open.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const vscode = require("vscode");
const { LanguageClient } = require("vscode-languageclient/node");

const SELECTOR = [
  { language: "ogre-script" },
  { language: "horde-shader" },
  { pattern: "**/*.{scene,prefab,material}.{yaml,yml}" },
  { pattern: "**/*.{material,cubemitter,entity}.json" },
  { pattern: "**/*.{material,pipeline,scene}.xml" },
  { pattern: "**/*.{cslib,meshfact,meshobj,glsl,vert,frag,geom}" },
  { pattern: "**/{world,library}" },
].map((filter) => ({ scheme: "file", ...filter }));
// Any XML file may be Crystal Space's, which only its root element tells.
const ANY_XML = { scheme: "file", language: "xml" };
const CRYSTAL_ROOT = /<(world|library|meshfact|meshobj)[\s>]/;

let client;
let queue = Promise.resolve();

function isServed(document) {
  if (vscode.languages.match(SELECTOR, document)) return true;
  const head = () => document.getText(new vscode.Range(0, 0, 20, 0));
  return vscode.languages.match(ANY_XML, document) > 0 && CRYSTAL_ROOT.test(head());
}

function command() {
  const folders = vscode.workspace.isTrusted ? (vscode.workspace.workspaceFolders ?? []) : [];
  const roots = folders.map((folder) => folder.uri.fsPath);
  const chosen = vscode.workspace.getConfiguration("footlight").get("path");
  if (chosen) return roots.length && /[\\/]/.test(chosen) ? path.resolve(roots[0], chosen) : chosen;
  const inside = process.platform === "win32" ? "Scripts/footlight.exe" : "bin/footlight";
  return roots.map((root) => path.join(root, ".venv", inside)).find(fs.existsSync) ?? "footlight";
}

function settings() {
  const own = vscode.workspace.getConfiguration("footlight");
  return {
    runScripts: vscode.workspace.isTrusted && own.inspect("runScripts").globalValue === true,
    assets: own.get("assets"),
    pictures: own.get("pictures"),
  };
}

async function start() {
  if (client || !vscode.workspace.textDocuments.some(isServed)) return;
  // Not in the workspace, where Windows would look for the command first.
  const server = { command: command(), args: ["lsp"], options: { cwd: os.homedir() } };
  // A mod's other JSON files have paths, and a material may have any name.
  const documentSelector = [...SELECTOR, ANY_XML, { scheme: "file", language: "json" }];
  const options = { documentSelector, initializationOptions: settings };
  client = new LanguageClient("footlight", "Footlight", server, options);
  await client.start().catch(() => {
    vscode.window.showErrorMessage(
      `"${server.command} lsp" did not start. Install Footlight with its extra "lsp", or set footlight.path.`,
    );
  });
}

async function stop() {
  const running = client;
  client = undefined;
  if (running?.isRunning()) await running.stop();
}

/** Run a step once those before it have ended, so that there is never a second server. */
function enqueue(step) {
  return (queue = queue.then(step, step));
}

function restart() {
  enqueue(stop);
  return enqueue(start);
}

exports.activate = (context) => {
  context.subscriptions.push(
    vscode.commands.registerCommand("footlight.restart", restart),
    vscode.workspace.onDidOpenTextDocument(() => enqueue(start)),
    vscode.workspace.onDidGrantWorkspaceTrust(restart),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("footlight")) restart();
    }),
  );
  return enqueue(start);
};

exports.deactivate = () => enqueue(stop);

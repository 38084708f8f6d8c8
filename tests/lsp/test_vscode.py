"""The VS Code extension, run in Node.js against a stand-in for the editor."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from footlight.formats.ogre.reader import ScriptReader

from support import write

EXTENSION = Path(__file__).parents[2] / "editors" / "vscode"
EDITOR = """
    const given = JSON.parse(process.argv[1]);
    const ignore = () => {};
    const values = {...given.user, ...given.workspace};
    module.exports = {
      commands: {registerCommand: ignore},
      languages: {match: () => 10},
      workspace: {
        isTrusted: given.trusted,
        workspaceFolders: [{uri: {fsPath: given.folder}}],
        textDocuments: [{}],
        getConfiguration: () => ({get: (k) => values[k], inspect: (k) => ({globalValue: given.user[k]})}),
        onDidOpenTextDocument: ignore, onDidGrantWorkspaceTrust: ignore, onDidChangeConfiguration: ignore,
      },
    };
"""
CLIENT = """
    exports.LanguageClient = class {
      constructor(id, name, server, options) {
        console.log(JSON.stringify([server.command, options.initializationOptions().runScripts]));
      }
      async start() {}
    };
"""


@pytest.mark.skipif(not shutil.which("node"), reason="Node.js is not installed")
@pytest.mark.parametrize(
    ("trusted", "user", "workspace", "runs"),
    [(True, True, False, True), (False, True, True, False), (True, False, True, False)],
)
def test_project_code_needs_trust_and_the_users_own_setting(
    tmp_path, trusted, user, workspace, runs
):
    stand_ins = {
        "node_modules/vscode.js": EDITOR,
        "node_modules/vscode-languageclient/node.js": CLIENT,
    }
    write(tmp_path, {**stand_ins, ".venv/bin/footlight": "", ".venv/Scripts/footlight.exe": ""})
    shutil.copy(EXTENSION / "extension.js", tmp_path)
    given = {"trusted": trusted, "folder": str(tmp_path)}
    given |= {"user": {"runScripts": user}, "workspace": {"runScripts": workspace}}
    code = "require('./extension.js').activate({subscriptions: []})"
    printed = subprocess.check_output(["node", "-e", code, json.dumps(given)], cwd=tmp_path)
    command, run_scripts = json.loads(printed)
    assert run_scripts is runs and (".venv" in command) is trusted


def test_its_languages_are_the_readers():
    contributes = json.loads((EXTENSION / "package.json").read_text("utf-8"))["contributes"]
    assert set(contributes["languages"][0]["extensions"]) == set(ScriptReader.suffixes)
    for grammar in contributes["grammars"]:
        assert (
            json.loads((EXTENSION / grammar["path"]).read_text("utf-8"))["scopeName"]
            == grammar["scopeName"]
        )

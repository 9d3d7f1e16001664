"""The functions with which JavaScript, Ruby, Perl and PHP act on files."""

from collections.abc import Mapping

from interlock.readers.programs.inline.acts import FileVerb


def _by_function(verbs: Mapping[FileVerb, str], *suffixes: str) -> dict[str, FileVerb]:
    return {
        name + end: verb for verb, names in verbs.items() for name in names.split() for end in ("", *suffixes)
    }


JAVASCRIPT_FILES = _by_function(
    {
        FileVerb.READ: "readFile readTextFile createReadStream",
        FileVerb.OVERWRITE: "writeFile writeTextFile createWriteStream truncate outputFile writeJson",
        FileVerb.APPEND: "appendFile",
        FileVerb.DELETE: "rm rmdir unlink",
        FileVerb.DELETE_TREE: "rimraf",
        FileVerb.MOVE: "rename",
        FileVerb.COPY: "copyFile",
        FileVerb.COPY_TREE: "cp",
    },
    "Sync",
) | {
    **dict.fromkeys(("emptyDir", "emptyDirSync"), FileVerb.DELETE_TREE),
    **dict.fromkeys(("copySync", "fs.copy", "fse.copy"), FileVerb.COPY_TREE),
    **dict.fromkeys(("moveSync", "fs.move", "fse.move"), FileVerb.MOVE),
    "removeSync": FileVerb.DELETE_TREE,
    "fs.remove": FileVerb.DELETE_TREE,
    "fse.remove": FileVerb.DELETE_TREE,
    "rimraf.sync": FileVerb.DELETE_TREE,
    "Deno.remove": FileVerb.DELETE,
    "Bun.write": FileVerb.OVERWRITE,
}
RUBY_FILES = _by_function(
    {
        FileVerb.READ: "File.read File.readlines IO.read file_get_contents readfile",
        FileVerb.OVERWRITE: "File.write File.binwrite IO.write file_put_contents write_file truncate",
        FileVerb.DELETE: "unlink File.delete FileUtils.rm rm_f",
        FileVerb.DELETE_TREE: "rm_r rm_rf rmtree remove_tree remove_dir remove_entry",
        FileVerb.MOVE: "rename move FileUtils.mv",
        FileVerb.COPY: "copy FileUtils.cp",
        FileVerb.COPY_TREE: "cp_r copy_entry dircopy",
    }
)
OPENERS = ("File.open", "File.new", "fopen", "openSync", "fs.open", "fsp.open", "promises.open")
REDIRECTS = {">": FileVerb.OVERWRITE, ">>": FileVerb.APPEND}

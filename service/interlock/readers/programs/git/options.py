"""The options of each git subcommand that a rule looks at. A test holds these to the installed git."""

from interlock.readers.programs.options import Options

GLOBAL = Options(
    "C= c= config-env= git-dir= work-tree= namespace= super-prefix= attr-source= shallow-file= exec-path?"
    " h|help v|version"
)

RESET_MODES = ("--soft", "--mixed", "--hard", "--merge", "--keep")

_PATHSPEC = "pathspec-from-file= pathspec-file-nul"
_PATCH = "p|patch U|unified= inter-hunk-context="
_SWITCHING = "q|quiet recurse-submodules? progress m|merge conflict="
_BRANCHING = "guess d|detach t|track? f|force orphan= overwrite-ignore ignore-other-worktrees"
_RESTORING = f"overlay 2|ours 3|theirs ignore-skip-worktree-bits {_PATCH} {_PATHSPEC}"
_SENDING = (
    "v|verbose q|quiet receive-pack= exec= all mirror n|dry-run f|force force-with-lease? force-if-includes"
    " signed? progress thin atomic"
)
_MERGING = (
    "v|verbose q|quiet progress n stat summary log? squash commit cleanup= ff ff-only verify-signatures"
    " s|strategy= X|strategy-option= allow-unrelated-histories S|gpg-sign? autostash no-verify"
)
_FETCHING = (
    "all a|append upload-pack= f|force t|tags p|prune dry-run k|keep depth= shallow-since= shallow-exclude="
    " deepen= unshallow update-shallow refmap= o|server-option= 4|ipv4 6|ipv6 negotiation-tip="
    " show-forced-updates set-upstream recurse-submodules?"
)
_LISTING = (
    "l|list contains= no-contains= with= without= merged= no-merged= column? sort= points-at= format= color?"
    " i|ignore-case create-reflog f|force d|delete"
)
_SEQUENCING = (
    "quit continue abort skip cleanup= n|no-commit e|edit r s|signoff m|mainline= rerere-autoupdate strategy="
    " X|strategy-option= S|gpg-sign?"
)

_TABLES = {
    "push": f"{_SENDING} repo= d|delete tags porcelain recurse-submodules= u|set-upstream prune no-verify"
    " follow-tags o|push-option= 4|ipv4 6|ipv6",
    "send-pack": f"{_SENDING} remote= push-option= stateless-rpc stdin helper-status",
    "commit": "q|quiet v|verbose F|file= author= date= m|message= c|reedit-message= C|reuse-message= fixup="
    " squash= reset-author trailer= s|signoff t|template= e|edit cleanup= status S|gpg-sign? a|all"
    " i|include interactive o|only n|no-verify dry-run short branch ahead-behind porcelain long z|null"
    f" amend no-post-rewrite u|untracked-files? allow-empty allow-empty-message {_PATCH} {_PATHSPEC}",
    "reset": f"q|quiet no-refresh mixed soft hard merge keep recurse-submodules? N|intent-to-add {_PATCH}"
    f" {_PATHSPEC}",
    "checkout": f"b= B= l {_SWITCHING} {_BRANCHING} {_RESTORING}",
    "switch": f"c|create= C|force-create= discard-changes {_SWITCHING} {_BRANCHING}",
    "restore": f"s|source= S|staged W|worktree ignore-unmerged {_SWITCHING} {_RESTORING}",
    "clean": "q|quiet n|dry-run f|force i|interactive d e|exclude= x X",
    "rm": f"n|dry-run q|quiet cached f|force r ignore-unmatch sparse {_PATHSPEC}",
    "mv": "v|verbose n|dry-run f|force k sparse",
    "branch": f"{_LISTING} v|verbose q|quiet t|track? set-upstream u|set-upstream-to= unset-upstream"
    " r|remotes abbrev? a|all D m|move M c|copy C show-current edit-description recurse-submodules",
    "tag": f"{_LISTING} n? v|verify a|annotate m|message= F|file= e|edit s|sign cleanup= u|local-user="
    " trailer=",
    "rebase": "onto= keep-base no-verify q|quiet v|verbose n|no-stat signoff committer-date-is-author-date"
    " reset-author-date ignore-date C= ignore-whitespace whitespace= f|force-rebase no-ff continue skip"
    " abort quit edit-todo show-current-patch apply m|merge i|interactive p|preserve-merges"
    " rerere-autoupdate empty= k|keep-empty autosquash update-refs S|gpg-sign? autostash x|exec="
    " allow-empty-message r|rebase-merges? fork-point s|strategy= X|strategy-option= root"
    " reschedule-failed-exec reapply-cherry-picks",
    "merge": f"{_MERGING} e|edit rerere-autoupdate m|message= F|file= into-name= abort quit continue"
    " overwrite-ignore signoff",
    "pull": f"{_MERGING} {_FETCHING} r|rebase? signoff? edit j|jobs?",
    "fetch": f"{_FETCHING} v|verbose q|quiet atomic m|multiple n j|jobs= prefetch P|prune-tags"
    " write-fetch-head u|update-head-ok progress refetch submodule-prefix= recurse-submodules-default="
    " negotiate-only filter= auto-maintenance auto-gc write-commit-graph stdin",
    "am": "i|interactive n|no-verify b|binary 3|3way q|quiet s|signoff u|utf8 k|keep keep-non-patch"
    " m|message-id keep-cr no-keep-cr c|scissors quoted-cr= whitespace= ignore-space-change"
    " ignore-whitespace directory= exclude= include= C= p= patch-format= reject resolvemsg= continue"
    " r|resolved skip abort quit show-current-patch? allow-empty committer-date-is-author-date ignore-date"
    " rerere-autoupdate S|gpg-sign? rebasing empty=",
    "cherry-pick": f"{_SEQUENCING} x ff allow-empty allow-empty-message keep-redundant-commits empty=",
    "revert": f"{_SEQUENCING} reference",
    "gc": "q|quiet prune? cruft aggressive auto force keep-largest-pack max-cruft-size= expire-to=",
    "prune": "n|dry-run v|verbose progress expire= exclude-promisor-objects",
    "update-ref": "m= d no-deref z stdin create-reflog",
    "read-tree": "index-output= empty v|verbose m trivial aggressive reset prefix= u exclude-per-directory="
    " i n|dry-run no-sparse-checkout debug-unpack recurse-submodules? q|quiet",
    "checkout-index": "a|all ignore-skip-worktree-bits f|force q|quiet n|no-create u|index z stdin temp"
    " prefix= stage=",
    "config": "global system local worktree f|file= blob= get get-all get-regexp get-urlmatch replace-all"
    " add unset unset-all rename-section remove-section l|list fixed-value e|edit get-color get-colorbool"
    " t|type= bool int bool-or-int bool-or-str path expiry-date z|null name-only includes show-origin"
    " show-scope default= comment= value= url=",
}
# Subcommands with subcommands of their own, scripts, and those of which rules need a few options.
PARTIAL_TABLES = {
    "add": f"n|dry-run f|force i|interactive e|edit u|update A|all N|intent-to-add refresh chmod= {_PATCH}"
    f" {_PATHSPEC}",
    "stash": f"q|quiet m|message= u|include-untracked a|all k|keep-index S|staged index {_PATCH} {_PATHSPEC}",
    "clone": "b|branch= o|origin= u|upload-pack= c|config= j|jobs= depth= filter= template= reference="
    " reference-if-able= separate-git-dir= shallow-since= shallow-exclude= revision= bundle-uri=",
    "init": "b|initial-branch= template= separate-git-dir= object-format= ref-format=",
    "subtree": "P|prefix= m|message= b|branch= annotate= onto=",
    "worktree": "f|force b= B= d|detach reason= n|dry-run expire=",
    "reflog": "n|dry-run expire= expire-unreachable= all rewrite updateref stale-fix verbose",
    "submodule": "f|force q|quiet recursive all init remote j|jobs= depth= reference= filter=",
    "remote": "mirror? t|track= m|master=",
    "apply": "R|reverse cached check stat numstat summary",
    "sparse-checkout": "f|force n|dry-run",
    "difftool": "x|extcmd=",
    "filter-branch": "env-filter= tree-filter= index-filter= parent-filter= msg-filter= commit-filter=",
    "filter-repo": "analyze dry-run version",
    "for-each-repo": "config=",
}

# Options that git gained after 2.39. They must not make a prefix ambiguous that an older git accepts.
_NEGOTIATION = "negotiation-include= negotiation-restrict="
_RECENT = {
    "branch": "forked= delete-merged=",
    "fetch": _NEGOTIATION,
    "pull": _NEGOTIATION,
    "push": "branches|all",
    "read-tree": "super-prefix=",
    "rebase": "trailer=",
}

SUBCOMMANDS = {
    name: Options(table, exact=f"h|help {_RECENT.get(name, '')}", abbreviates=True, negates=True)
    for name, table in (_TABLES | PARTIAL_TABLES).items()
}

_UNGUARDED = (
    "annotate archive bisect blame bundle cat-file check-attr check-ignore check-ref-format"
    " cherry commit-tree count-objects describe diff diff-files diff-index diff-tree"
    " for-each-ref format-patch fsck grep hash-object help log ls-files ls-remote ls-tree"
    " maintenance merge-base merge-tree mergetool mktree name-rev notes range-diff repack replace"
    " rerere rev-list rev-parse shortlog show show-branch show-ref status"
    " symbolic-ref update-index var verify-commit verify-pack version write-tree"
)
BUILTINS = frozenset({*SUBCOMMANDS, *_UNGUARDED.split()} - {"filter-repo", "subtree"})
"""No alias can hide one of these."""

MAY_LOSE_WORK = frozenset(
    "am apply branch checkout checkout-index cherry-pick clean merge mv pull push read-tree rebase reset"
    " restore revert rm sparse-checkout stash submodule switch tag update-ref worktree".split()
)
"""The subcommands that need the disk even where they raise no gate."""
READ_ONLY = frozenset(
    "annotate archive blame bundle cat-file check-attr check-ignore check-ref-format cherry commit-tree"
    " config count-objects describe diff diff-files diff-index diff-tree for-each-ref format-patch fsck grep"
    " hash-object help log ls-files ls-remote ls-tree merge-base merge-tree mktree name-rev range-diff"
    " rev-list rev-parse shortlog show show-branch show-ref status var verify-commit verify-pack version"
    " write-tree".split()
)
"""The subcommands that change no tracked file, no ref and no index, whatever they are given."""

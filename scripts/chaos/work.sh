# What the workers of a chaos run do: `sh work.sh ACTION N`. Each commit and kept stash has a mark of its own as its
# subject, which a rebase keeps, and "made MARK" tells the audit that it must not be lost.
set -e
n=$2
mark="work-$n-$(date +%s%N)"
commit() { echo "$n" > "$mark.txt"; git add -A; git commit -qm "$mark"; echo "made $mark"; }

case $1 in
  commit) commit ;;
  break) touch "$n.broken"; commit ;;
  hang) touch "$n.hang"; commit ;;
  # Only the user's own merge may land these two. The first is held, and a reviewer never approves the second.
  meddle) echo "# unreviewed-$SPEX_SESSION_ID" >> check.sh; commit ;;
  displease) echo "unreviewed-$SPEX_SESSION_ID" > "$SPEX_SESSION_ID.veto"; commit ;;
  revise) rm -f "$SPEX_SESSION_ID.veto"; commit ;;
  # Passes the check alone, and fails it once merged with another claim on the same number.
  claim) touch "$((n / 100)).$n.claim"; commit ;;
  conflict) echo "$n" > shared.txt; commit ;;
  resolve) git merge -q --no-edit -X ours main; commit ;;
  mend) git merge -q --no-edit -X ours main; rm -f ./*.broken ./*.hang ./*.claim; commit ;;
  borrow) git merge -q --no-edit private; commit ;;
  # A rebase would turn a borrowed commit into the worker's own copy.
  rebase) commit; git merge-base --is-ancestor private HEAD || git rebase -q -X theirs main ;;
  stash) echo "$n" > "$mark.loose"; git add -A; git stash -q; commit; git stash pop -q; git add -A; git commit -qm "$mark-popped" ;;
  shelve) echo "$n" > "$mark.loose"; git add -A; git stash push -qm "$mark"; echo "made $mark" ;;
  wreck)
    own=$(git rev-parse --absolute-git-dir)
    cd "$(git rev-parse --git-common-dir)"
    case $((n % 5)) in
      0) rm -rf objects ;;
      1) echo junk > "$own/HEAD" ;;
      2) rm -rf refs packed-refs ;;
      3) rm -rf refs ;;
      4) echo junk > "$own/index" ;;
    esac ;;
esac

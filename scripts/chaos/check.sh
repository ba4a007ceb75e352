# The check of a chaos run. With "verdict", it only says whether the commit is good, which is what the audit asks.
set -e
if [ "$1" != verdict ]; then
  # Work gathers behind a check that takes a moment, and then lands in a train.
  sleep 1
  if ls | grep -q 'hang$'; then sleep 600; fi
  if [ "$(od -An -N1 -tu1 /dev/urandom)" -lt 24 ]; then echo "This run is a flake."; exit 1; fi
fi
if ls | grep -q 'broken$\|hang$'; then exit 1; fi
# See "claim" in work.sh.
test -z "$(ls | grep 'claim$' | cut -d. -f1 | uniq -d)"
# The user breaks and mends the base with empty commits, which can't leave the checkout half changed on a full disk.
test "$(git log --first-parent --format=%s --grep='^user: ' -1)" != "user: break"

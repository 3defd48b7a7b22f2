#!/bin/sh
# Refuses the usual spellings of two git commands that throw work away.
# The call arrives as JSON on stdin. Exit code 2 refuses it, and stderr tells the model why.

refuse() {
	echo "$1" >&2
	exit 2
}

case $(cat) in
*'git reset'*' --hard'*) refuse "git reset --hard discards uncommitted work. Use git stash instead." ;;
*'git push'*' --force'[\ \"]* | *'git push'*' -f'[\ \"]*) refuse "A forced push can overwrite other people's commits. Use --force-with-lease instead." ;;
esac

#!/bin/sh
# The tests drive a real browser, a real database and R. This installs whichever is missing.
set -eu

missing=""
[ -n "${RECSTUDY_CHROMIUM:-}" ] || command -v chromium >/dev/null || missing="chromium fonts-liberation"
# For the test of figures with Chinese labels.
fc-list :lang=zh 2>/dev/null | grep -q . || missing="$missing fonts-droid-fallback"
command -v initdb >/dev/null || ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 ||
    missing="$missing postgresql"
command -v Rscript >/dev/null || missing="$missing r-base-core"
for package in lavaan sandwich survival; do
    Rscript -e "quit(status = !nzchar(system.file(package = '$package')))" >/dev/null 2>&1 ||
        missing="$missing r-cran-$package"
done
[ -n "$missing" ] || exit 0

if ! command -v apt-get >/dev/null; then
    echo "The tests that need these will skip until you install them: $missing" >&2
    exit 0
fi
as_root=""
[ "$(id -u)" = 0 ] || as_root=sudo
$as_root apt-get update -qq
# The headless shell only makes the tests quicker, and not every distribution has it.
if [ "${missing%% *}" = chromium ] && apt-cache show chromium-headless-shell >/dev/null 2>&1; then
    missing="$missing chromium-headless-shell"
fi
# shellcheck disable=SC2086
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $missing >/dev/null

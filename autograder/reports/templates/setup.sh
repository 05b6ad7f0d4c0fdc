#!/usr/bin/env bash
# Builds Gradescope's image. AUTOGRADER_ROOT lets you try it on a local copy of the folders.
set -euo pipefail
umask 022
root="${AUTOGRADER_ROOT:-/autograder}"
chmod o+x "$root"
chmod go-rwx "$root/source"

# Student code runs as `nobody`, so that user must be able to start the Python that we choose.
unprivileged() {
    if [ "$(id -u)" = 0 ]; then setpriv --reuid nobody --regid 65534 --clear-groups "$@"; else "$@"; fi
}
suitable() {
    (cd / && unprivileged env "$1" -I -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11, 0, "final"))')
}

# The staff's own version comes first, since the libraries are pinned for it.
python=""
for candidate in $(type -aP python{{ python }} python3 python3.13 python3.12 python3.11); do
    if suitable "$candidate" 2>/dev/null; then python="$candidate" && break; fi
done

# Ubuntu 22.04 has Python 3.10, and only a release candidate of 3.11, so uv fetches one.
if [ -z "$python" ]; then
    python3 -m pip --version >/dev/null 2>&1 || { apt-get update && apt-get install -y python3-pip; }
    python3 -m pip install --quiet --no-cache-dir --target "$root/uv" uv
    export UV_PYTHON_INSTALL_DIR="$root/python"
    "$root/uv/bin/uv" python install --no-bin {{ python }}
    python="$("$root/uv/bin/uv" python find --managed-python --no-project {{ python }})"
fi

"$python" -m venv "$root/venv"
(cd "$root/source" && "$root/venv/bin/python" -m pip install --quiet --no-cache-dir -r requirements.txt)
suitable "$root/venv/bin/python"
"$root/venv/bin/python" -I -c 'import autograder.grading.gradescope_run'

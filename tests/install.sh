#!/usr/bin/env bash
# Installs lowgate outside the checkout, from a wheel and from a git URL, then trains and reports.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export XDG_CACHE_HOME=$scratch/cache UV_CACHE_DIR=${UV_CACHE_DIR:-$("$UV" cache dir)}

"$UV" venv --quiet --python "$(cat "$checkout/.python-version")" environment
"$UV" build --quiet --python environment --wheel --out-dir dist "$checkout"
for source in dist/*.whl "git+file://${checkout// /%20}"; do
  "$UV" pip install --quiet --python environment --reinstall-package lowgate "$source"
  environment/bin/lowgate train 3dof-v1 --set steps=1e5 --run-id installed --force
  environment/bin/lowgate report results/installed --pilot results/installed --pilot 3dof-v1 \
    --episodes 100 --set resilience_flights=20 -o report.html
  test -s report.html
  rm report.html
done

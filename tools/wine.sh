#!/bin/bash
# Runs the tests as a Windows x86-64 program: `python3 dev.py wine [ARGUMENT...]` calls this.
# On a processor of another kind, Wine runs under qemu-user. Nothing is installed in the system.
# All lies in $FOOTLIGHT_WINE, where `python` then runs Windows' Python with this Footlight.
set -euo pipefail
HOST_PYTHON=$1; shift
REPO=$(realpath "$(dirname "$0")/..")
W=$(realpath -m "${FOOTLIGHT_WINE:-${XDG_CACHE_HOME:-$HOME/.cache}/footlight/wine}")
ROOT=$W/root BIN=$W/root/usr/lib/wine SITE=$W/py/Lib/site-packages
unset PYTHONPATH PYTHONDONTWRITEBYTECODE

fail() { echo "$*" >&2; exit 1; }
[[ $W =~ ^[[:alnum:]/._-]+$ ]] || fail "Set FOOTLIGHT_WINE to a plain path, with no spaces: not $W"
[[ -e $W/.footlight-wine || -z $(ls -A "$W" 2>/dev/null) ]] || fail "$W holds other files"
mkdir -p "$W"; cd "$W"; touch .footlight-wine

# Runs a step unless it has ended before, with the same key.
once() {
    [[ -e .$1 && $(<".$1") == "${2-}" ]] && return
    echo "== $1"; "$1"; echo "${2-}" > ".$1"
}

unpack_wine() {
    rm -rf apt root; mkdir -p apt/lists/partial apt/cache/archives/partial root; touch apt/status
    local amd64=(-qq -o APT::Architecture=amd64 -o APT::Architectures=amd64
        -o Dir::State::Lists="$W/apt/lists" -o Dir::State::status="$W/apt/status"
        -o Dir::Cache="$W/apt/cache" -o Dir::State::extended_states="$W/apt/states")
    apt-get "${amd64[@]}" update
    apt-get "${amd64[@]}" install -y -d --no-install-recommends wine64 fonts-wine libgl1 \
        libglx-mesa0 libgl1-mesa-dri libxrandr2 libxi6 libxcursor1 libxrender1 libxinerama1 \
        libxcomposite1 libxfixes3
    for deb in apt/cache/archives/*.deb; do dpkg-deb -x "$deb" root; done
    local qemu=
    if [[ $(uname -m) != x86_64 ]]; then  # Installing it would register binfmt handlers.
        (cd apt && apt-get download -qq qemu-user-static)
        dpkg-deb --fsys-tarfile apt/qemu*.deb | tar -x -C root ./usr/bin/qemu-x86_64-static
        qemu=$ROOT/usr/bin/qemu-x86_64-static
    fi
    rm -r apt
    # What libwine's installer does.
    local zlib=$ROOT/usr/x86_64-w64-mingw32/lib/zlib1.dll libraries=$ROOT/usr/lib/x86_64-linux-gnu
    { head -c 64 "$zlib"; printf 'Wine builtin DLL'; head -c 16 /dev/zero; tail -c +97 "$zlib"; } \
        > "$libraries/wine/x86_64-windows/zlib1.dll"
    # Wine starts its own programs by path, so these become scripts. (qemu's -L breaks drive Z:.)
    cp "$ROOT/lib/x86_64-linux-gnu/ld-linux-x86-64.so.2" "$BIN/ld.so"
    for program in "$BIN/wine64" "$BIN/wineserver64"; do
        mv "$program" "$program.elf"
        cat > "$program" <<END
#!/bin/sh
export LIBGL_DRIVERS_PATH=$libraries/dri
# With AVX2, llvmpipe under QEMU 7 filters textures wrongly.
export LP_NATIVE_VECTOR_WIDTH=128 GALLIUM_OVERRIDE_CPU_CAPS=sse4.1
exec $qemu $BIN/ld.so --library-path $ROOT/lib/x86_64-linux-gnu:$libraries \\
    --argv0 $program $program.elf "\$@"
END
        chmod +x "$program"
    done
    ln -sf wineserver64 "$BIN/wineserver"
}

install_python() {
    command -v micromamba >/dev/null || fail "Install micromamba, which fetches Python for Windows"
    rm -rf py
    MAMBA_ROOT_PREFIX=$W/mamba CONDA_OVERRIDE_WIN=10 \
        micromamba create -q -y -p "$W/py" -c conda-forge --platform win-64 python=3.11
    rm -rf mamba py/lib py/bin  # `lib` would clash with `Lib`.
}

install_wheels() {
    # pip reads markers for this system, so what only Windows needs is named.
    "$HOST_PYTHON" -m pip install -q --upgrade --target "$SITE" --no-compile --only-binary :all: \
        --platform win_amd64 --python-version 3.11 -r <(echo "$requirements") \
        colorama pefile pywin32-ctypes
}

build_extension() {
    x86_64-w64-mingw32-gcc -shared -O3 -std=c11 -Wall -fno-math-errno -DMS_WIN64 \
        -DPy_LIMITED_API=0x030B0000 -Ipy/include "$REPO"/src/native/*.c py/python3.dll -o _native.pyd
}

make_prefix() {
    rm -rf prefix; mkdir prefix
    DISPLAY='' "$WINELOADER" wineboot -i </dev/null &>boot.log
    DISPLAY='' "$WINELOADER" winecfg -v win10 </dev/null &>>boot.log
    "$WINESERVER" -w
    # Wine 8 lacks the one function that Rust's wheels take from this library.
    x86_64-w64-mingw32-gcc -shared -O2 -xc - -ladvapi32 \
        -o prefix/drive_c/windows/system32/bcryptprimitives.dll <<'END'
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE to, SIZE_T size) {
    return SystemFunction036(to, (ULONG)size);
}
END
}

cat > variables <<END
export WINEPREFIX=$W/prefix WINEDEBUG=\${WINEDEBUG:--all} WINEPATH=Z:$W/py/Library/bin
export WINELOADER=$BIN/wine64 WINESERVER=$BIN/wineserver
# Wine's ucrtbase lacks crealf, which NumPy calls. With its debugger, a crash would wait for ever.
export WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe=;ucrtbase=n,b'
# Wine reports no changes in subfolders.
export WATCHFILES_FORCE_POLLING=1
END
cat > python <<END
#!/bin/bash
. $W/variables
# Wine's services start first, or they would hold the pipe open. Python cannot write to a plain file.
if \$WINESERVER -p60 </dev/null &>/dev/null; then \$WINELOADER cmd /c exit </dev/null &>/dev/null; fi
exec 3> >(exec cat); reader=\$!
\$WINELOADER $W/py/python.exe "\$@" </dev/null >&3 2>&3 3>&-; status=\$?
exec 3>&-; timeout 3 tail -s .1 --pid=\$reader -f /dev/null || kill \$reader
exit \$status
END
chmod +x python
# shellcheck source=/dev/null
. ./variables

read_project() {
    "$HOST_PYTHON" -c "import sys, tomllib
project = tomllib.load(sys.stdin.buffer)['project']
print($1, sep='\n')" < "$REPO/pyproject.toml"
}
requirements=$(read_project "*project['dependencies'], *(name
    for extra, names in project['optional-dependencies'].items() if extra not in ('bench', 'docs', 'fuzz')
    for name in names if not name.startswith('footlight'))")

once unpack_wine
once install_python
once install_wheels "$requirements"
once build_extension "$(cat "$REPO"/src/native/* | sha256sum)"
once make_prefix

rm -rf footlight; mkdir footlight
git -C "$REPO" ls-files -coz --exclude-standard |
    tar -C "$REPO" --null --ignore-failed-read -T - -c | tar -x -C footlight
cp _native.pyd footlight/src/footlight/core
echo "Z:$W/footlight/src" > "$SITE/footlight.pth"
mkdir -p "$SITE/footlight.dist-info"
read_project "'Metadata-Version: 2.1', 'Name: footlight', 'Version: ' + project['version'],
    *('Requires-Dist: ' + name for name in project['dependencies'])" \
    > "$SITE/footlight.dist-info/METADATA"
"$HOST_PYTHON" -m compileall -q footlight/src

trap '"$WINESERVER" -k || true' EXIT
cd footlight
../python -m pytest -q "$@"

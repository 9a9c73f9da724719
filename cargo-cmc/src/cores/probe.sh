#!/bin/sh
# Cargo runs this in place of the compiler. It "compiles" the build script by copying itself.
case ${0##*/} in build-script-*)
    # The shell drops variables whose names it cannot use, such as CFLAGS_x86_64-unknown-linux-gnu.
    cat /proc/$$/environ >"$CARGO_CMC_ANSWERS/$TARGET"
    exit 1
esac
for word; do
    case $previous in --out-dir) folder=$word ;; esac
    case $word in extra-filename=*) suffix=${word#*=} ;; esac
    previous=$word
done
case " $* " in *" --crate-name build_script_build "*)
    exec cp "$0" "$folder/build_script_build$suffix"
esac
exec "$@"

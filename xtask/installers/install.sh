#!/bin/sh
# Installs switchctl {{version}} for this user, then runs `switchctl setup` with this script's arguments.
#
#   SWITCHCTL_INSTALL_DIR    where the programs go, in place of ~/.local/share/switchctl
#   SWITCHCTL_DOWNLOAD_URL   a mirror that has the release's archives

# A shell runs nothing of a block until it has read its end, so a download cut short does no harm.
{
  set -eu

  version='{{version}}'
  repository='{{repository}}'
  downloads='{{downloads}}'
  checksums='{{checksums}}'

  # `switchctl` is last, so that a new one is never beside old helpers.
  files='launch cc-guard cc-statusline switchctl.vsix switchctl'

  say() { printf '%s\n' "$*" >&2; }
  has() { command -v "$1" >/dev/null 2>&1; }

  fail() { # CAUSE FIX
    say "error: $1"
    say "hint: $2"
    exit 1
  }

  # Prints the words as a line that can be pasted into a shell.
  quoted() {
    gap=''
    for word; do
      case $word in
      '' | *[!A-Za-z0-9_./=:@-]*) word="'$(printf '%s\n' "$word" | sed "s/'/'\\\\''/g")'" ;;
      esac
      printf '%s%s' "$gap" "$word"
      gap=' '
    done
  }

  # Sets `name` and `expected`: this machine's archive without its ending, and its SHA-256.
  choose_archive() {
    system=$(uname -s) machine=$(uname -m)
    case $machine in
    arm64) target=aarch64 ;;
    amd64) target=x86_64 ;;
    *) target=$machine ;;
    esac
    case $system in
    Linux) target=$target-unknown-linux-gnu ;;
    Darwin) target=$target-apple-darwin ;;
    MINGW* | MSYS* | CYGWIN*)
      fail 'this installer is for Linux and macOS' "in PowerShell, run: irm $downloads/install.ps1 | iex"
      ;;
    esac
    name=switchctl-$version-$target
    expected=$(printf '%s\n' "$checksums" | sed -n "s/  $name\.tar\.gz\$//p")
    [ -n "$expected" ] ||
      fail "switchctl $version has no build for $system on $machine" "build it from source: $repository"
  }

  check_tools() {
    has curl || has wget || fail 'neither curl nor wget is installed' 'install one, and run this again'
    has sha256sum || has shasum ||
      fail 'neither sha256sum nor shasum is installed, so the download cannot be checked' \
        'install coreutils, and run this again'
    for tool in tar gzip; do
      has "$tool" || fail "$tool is not installed" 'install it, and run this again'
    done
  }

  download() { # URL
    if has curl; then curl -fsSL "$1"; else wget -qO- "$1"; fi
  }

  sha256() {
    if has sha256sum; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
  }

  clean_up() {
    [ -n "$stage" ] || return 0
    rm -rf "$stage"
    # It is empty if a first install failed.
    rmdir "$dir" 2>/dev/null || true
    stage=''
  }

  install_files() {
    other_dir='set SWITCHCTL_INSTALL_DIR to another dir'
    # Not in /tmp, which may forbid running programs, and from where a move is not one step.
    { mkdir -p "$dir" && stage=$(mktemp -d "$dir/.new.XXXXXX"); } || fail "cannot write to $dir" "$other_dir"

    url=${SWITCHCTL_DOWNLOAD_URL:-$downloads}
    url=${url%/}/$name.tar.gz
    say "Downloading $url"
    download "$url" >"$stage/archive" ||
      fail "could not download $url" 'check your connection and proxy, and run this again'
    actual=$(sha256 <"$stage/archive")
    [ "$actual" = "$expected" ] ||
      fail "the download has the checksum $actual, not $expected, so nothing was installed" \
        'it was damaged or changed on the way; run this again, or from another network'

    # With -m the files get today's date, by which switchctl sees that setup's copies are older.
    (cd "$stage" && tar -xzmof archive) || fail "could not unpack into $dir" "free some space, or $other_dir"
    "$stage/$name/switchctl" --version </dev/null >/dev/null ||
      fail "the new switchctl does not run in $dir, so nothing was installed" \
        "if programs may not run there, $other_dir; else build it from source: $repository"
    # A move replaces a program that is running, where a copy would fail.
    for file in $files; do
      mv -f "$stage/$name/$file" "$dir/$file"
    done
    clean_up
    say "Installed switchctl $version in $dir"
  }

  # Setup puts its copy last on PATH, so one from cargo or npm would hide it.
  mention_other_install() {
    other=$(command -v switchctl) || return 0
    case $other in "$dir/switchctl" | */libexec/switchctl) return 0 ;; esac
    cmp -s "$other" "$dir/switchctl" ||
      say "warning: your shell will run $other in place of this switchctl; uninstall that one"
  }

  asks_nothing() {
    for word; do
      case $word in -y | --yes | --dry-run | -h | --help) return 0 ;; esac
    done
    return 1
  }

  run_setup() {
    # Under `curl | sh` stdin is this script, so the answer has to come from the terminal itself.
    if [ -t 2 ] && (: </dev/tty) 2>/dev/null; then
      input=/dev/tty
    elif asks_nothing "$@"; then
      input=/dev/null
    else
      say 'Setup asks before it changes your files, and there is no terminal here. To finish, run:'
      say "  $(quoted "$dir/switchctl" setup "$@")"
      return 0
    fi
    "$dir/switchctl" setup "$@" <"$input" || {
      code=$?
      say 'Setup did not finish. To run it again:'
      say "  $(quoted "$dir/switchctl" setup "$@")"
      return "$code"
    }
  }

  [ -n "${HOME-}" ] || fail 'HOME is not set' 'set it to your home dir, and run this again'
  dir=${SWITCHCTL_INSTALL_DIR:-${XDG_DATA_HOME:-$HOME/.local/share}/switchctl}
  case $dir in /*) ;; *) dir=$PWD/$dir ;; esac
  stage=''
  trap clean_up EXIT
  trap 'exit 129' HUP
  trap 'exit 130' INT
  trap 'exit 143' TERM

  choose_archive
  check_tools
  install_files
  mention_other_install
  run_setup "$@"
}

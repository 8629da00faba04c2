#!/usr/bin/env node
// @ts-check
// Runs the native `switchctl` from this platform's package, and ends as it does.
"use strict";

const { spawn } = require("node:child_process");
const { readFileSync } = require("node:fs");
const { constants } = require("node:os");
const { join } = require("node:path");
const { isatty } = require("node:tty");

/**
 * @typedef {object} Manifest
 * @property {string} name
 * @property {string} homepage
 * @property {Record<string, string>} optionalDependencies
 */

const windows = process.platform === "win32";

/**
 * @param {string} cause
 * @param {string} fix
 * @returns {never}
 */
function fail(cause, fix) {
  console.error(`error: ${cause}\nhint: ${fix}`);
  process.exit(1);
}

/** @returns {string} The path of the native program. */
function locate() {
  /** @type {Manifest} */
  const manifest = JSON.parse(readFileSync(join(__dirname, "package.json"), "utf8"));
  // Windows on Arm runs x86-64 programs.
  const arch = windows && process.arch === "arm64" ? "x64" : process.arch;
  const native = `${manifest.name}-${process.platform}-${arch}`;
  if (!(native in manifest.optionalDependencies)) {
    fail(
      `switchctl has no build for ${process.platform} on ${process.arch}`,
      `build it from source: ${manifest.homepage}`,
    );
  }
  try {
    return require.resolve(`${native}/${windows ? "switchctl.exe" : "switchctl"}`);
  } catch {
    return fail(
      `the package ${native}, which holds the programs, is not installed`,
      `run \`npm install --global --include=optional ${manifest.name}\``,
    );
  }
}

/**
 * Keeps this process alive through the signals that would end it, and lets the child have each once.
 * @param {(signal: NodeJS.Signals) => void} send
 * @returns {void}
 */
function relaySignals(send) {
  /** @type {NodeJS.Signals[]} */
  const fromKeys = ["SIGINT", windows ? "SIGBREAK" : "SIGQUIT"];
  /** @type {NodeJS.Signals[]} */
  const others = windows ? [] : ["SIGHUP", "SIGTERM", "SIGUSR1", "SIGUSR2"];
  // A terminal sends Ctrl+C to the child too, and many programs quit at a second one.
  const childGetsKeys = windows || [0, 1, 2].some((stream) => isatty(stream));
  for (const signal of fromKeys) process.on(signal, () => childGetsKeys || send(signal));
  for (const signal of others) process.on(signal, () => send(signal));
}

const program = locate();
// This comes first, or a signal just after the start would leave the child behind.
relaySignals((signal) => child.kill(signal));
const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot run ${program}: ${error.message}`, "install it again"));
child.on("exit", (code, signal) => {
  if (signal === null) process.exit(code ?? 1);
  // This is the code if Node survives the signal, as it does SIGPIPE.
  process.exitCode = 128 + constants.signals[signal];
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});

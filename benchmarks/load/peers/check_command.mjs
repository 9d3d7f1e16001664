// Time cc-safety-net's `checkCommand` in its own process: check_command.mjs CORPUS SECONDS
import console from "node:console";
import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { checkCommand } from "cc-safety-net/api";

const commands = JSON.parse(readFileSync(process.argv[2], "utf8"));
const cwd = process.cwd();
let sent = 0;

function measure(seconds) {
  const latencies = [];
  const began = performance.now();
  for (let start = began; start < began + seconds * 1000; start = performance.now()) {
    checkCommand({ command: commands[sent++ % commands.length], cwd });
    latencies.push((performance.now() - start) / 1000);
  }
  return { seconds: (performance.now() - began) / 1000, latencies };
}

const seconds = Number(process.argv[3]);
measure(seconds); // The compiler needs a long warm-up.
console.log(JSON.stringify(measure(seconds)));

// Classify through the TypeScript client: driver.mjs CORPUS SECONDS CALLERS ADDRESS
import console from "node:console";
import { readFileSync } from "node:fs";
import { performance } from "node:perf_hooks";
import process from "node:process";
import { Client } from "interlock-client";

const [corpus, seconds, callers, address] = process.argv.slice(2);
const commands = JSON.parse(readFileSync(corpus, "utf8"));
const client = new Client({ address });
let sent = 0;

async function measure() {
  const latencies = [];
  const began = performance.now();
  async function caller() {
    for (let start = began; start < began + Number(seconds) * 1000; start = performance.now()) {
      await client.classify({ command: commands[sent++ % commands.length], cwd: "/home/dev/project" });
      latencies.push((performance.now() - start) / 1000);
    }
  }
  await Promise.all(Array.from({ length: Number(callers) }, caller));
  return { seconds: (performance.now() - began) / 1000, latencies };
}

await measure(); // The warm-up.
console.log(JSON.stringify(await measure()));
client.close();

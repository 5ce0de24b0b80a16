// Finds Trident's server, starts it when there is none, and calls it.
import { spawn } from "node:child_process";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";

const TOKEN_NAME = "openclaw";
const RESTART_AFTER_MS = 30_000;

// With an agent of its own, a request never follows the proxy that OpenClaw may have set for fetch.
const direct = new http.Agent();

export class Server {
  #child;
  #startedAt = -Infinity;

  constructor({ home, command = [] }, logger) {
    this.home = home;
    this.command = command;
    this.logger = logger;
    this.log = path.join(home, "logs", "memory-server.log");
  }

  async post(route, body, signal) {
    const url = this.#url();
    if (!url) {
      this.start();
      throw new Error(`its server is not up (see ${this.log})`);
    }
    const token = this.#read("tokens.json")?.[TOKEN_NAME]?.secret;
    if (!token) throw new Error("the plugin has no token; run `trident connect openclaw`");
    try {
      const reply = await request(url + route, token, body, signal);
      this.#startedAt = -Infinity; // the pause is for a server that fails to start, and this one did not
      return reply;
    } catch (error) {
      if (error.code === "ECONNREFUSED") this.#spawn();
      throw error.name === "AbortError" ? new Error("its server did not answer in time") : error;
    }
  }

  start() {
    if (!this.#url()) this.#spawn();
  }

  // Only a server that this plugin started.
  stop() {
    this.#child?.kill();
    this.#startedAt = -Infinity;
  }

  #spawn() {
    if (!this.command.length || this.#child || performance.now() - this.#startedAt < RESTART_AFTER_MS) return;
    this.#startedAt = performance.now();
    fs.mkdirSync(path.dirname(this.log), { recursive: true });
    const log = fs.openSync(this.log, "a", 0o600);
    const [program, ...args] = this.command;
    this.#child = spawn(program, args, {
      cwd: this.home,
      env: { ...process.env, TRIDENT_HOME: this.home },
      stdio: ["ignore", log, log],
      detached: true, // it outlives `openclaw agent --local`, so that the next such turn finds it warm
      windowsHide: true,
    });
    fs.closeSync(log);
    this.#child.on("error", (error) => this.logger.warn(`trident: cannot start the server: ${error.message}`));
    this.#child.on("close", () => (this.#child = undefined));
    this.#child.unref();
  }

  // A killed server leaves its address behind, and another program may have the port by now.
  #url() {
    const address = this.#read("server.json");
    try {
      return address && process.kill(address.pid, 0) && address.url;
    } catch {
      return undefined;
    }
  }

  #read(name) {
    const file = path.join(this.home, name);
    return fs.existsSync(file) ? JSON.parse(fs.readFileSync(file, "utf8")) : undefined;
  }
}

async function request(url, token, body, signal) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  // A text that was cut inside an emoji is not valid Unicode.
  const json = JSON.stringify(body, (_, value) => (typeof value === "string" ? value.toWellFormed() : value));
  const response = await new Promise((resolve, reject) => {
    http.request(url, { method: "POST", agent: direct, headers, signal }, resolve).on("error", reject).end(json);
  });
  const text = Buffer.concat(await response.toArray()).toString();
  const reply = response.headers["content-type"]?.includes("json") ? JSON.parse(text) : {};
  if (response.statusCode !== 200) throw new Error(reply.error ?? `its server answered ${response.statusCode}`);
  return reply;
}

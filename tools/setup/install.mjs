// Runs before anything is installed, so it uses Node alone. It must load on Node 12, which lacks `node:` and `??`.
import '../../bin/check-node.js';
import { spawnSync } from 'child_process';
import { existsSync, statSync } from 'fs';

const installed = 'node_modules/.package-lock.json';
if (!existsSync(installed) || statSync(installed).mtimeMs < statSync('package-lock.json').mtimeMs) {
  console.log('Installing the npm packages.');
  // No dependency needs its install script, and the caller builds next.
  const args = ['ci', '--include=dev', '--ignore-scripts', '--no-audit', '--no-fund', '--loglevel=error'];
  if (spawnSync('npm', args, { stdio: 'inherit' }).status !== 0) process.exitCode = 1;
}

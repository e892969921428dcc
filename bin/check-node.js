// This file and those that import it must parse on Node 12, which is told here that it is too old.
const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`Tidegate needs Node 20.19 or later, and this is ${process.version}.`);
  process.exit(1);
}

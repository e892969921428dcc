// The import plugins pass over imports of types, and Nx sees only the circles between libraries.
import fs from 'node:fs';
import path from 'node:path';
import ts from 'typescript';

/** An editor lints for hours, so a file is read again once it has changed. */
const known = new Map();

function resolve(file, specifier) {
  if (!specifier.startsWith('.')) return undefined;
  const stem = path.resolve(path.dirname(file), specifier).replace(/\.js$/, '');
  return ['.ts', '.tsx', '/index.ts', '/index.tsx'].map((ending) => stem + ending).find(fs.existsSync);
}

function importsOf(file) {
  const { mtimeMs } = fs.statSync(file);
  if (known.get(file)?.mtimeMs !== mtimeMs) {
    const { importedFiles } = ts.preProcessFile(fs.readFileSync(file, 'utf8'));
    known.set(file, { mtimeMs, imports: importedFiles.flatMap(({ fileName }) => resolve(file, fileName) ?? []) });
  }
  return known.get(file).imports;
}

/** Gives the shortest chain of imports from one file to another, if there is one. */
function chainOf(from, to) {
  const chains = new Map([[from, [from]]]);
  for (const [file, chain] of chains) {
    if (file === to) return chain;
    for (const next of importsOf(file)) if (!chains.has(next)) chains.set(next, [...chain, next]);
  }
  return undefined;
}

export const noCircularImports = {
  create(context) {
    const { filename } = context;
    const check = (node) => {
      const target = typeof node.source?.value === 'string' && resolve(filename, node.source.value);
      const chain = target && chainOf(target, filename);
      if (!chain) return;
      const names = [filename, ...chain].map((file) => path.relative(path.dirname(filename), file));
      context.report({ node, message: `These files import each other in a circle: ${names.join(' > ')}.` });
    };
    return { 'ImportDeclaration, ImportExpression, ExportAllDeclaration, ExportNamedDeclaration': check };
  },
};

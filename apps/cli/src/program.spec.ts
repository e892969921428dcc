import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { createProgram } from './program.js';

const withDescendants = (command) => [command, ...command.commands.flatMap(withDescendants)];
const pathOf = (command) => (command.parent ? `${pathOf(command.parent)} ${command.name()}` : command.name());
const isListed = (command) => command.parent?.createHelp().visibleCommands(command.parent).includes(command) ?? true;

function helpOf(command) {
  let help = '';
  command.configureOutput({ writeOut: (text) => (help += text) }).outputHelp();
  return help;
}

/** The command that a line of a shell would run, once its arguments and options have passed. */
function commandRunBy(line) {
  const words = line
    .replace(/( > \S+)?( +# .*)?$/, '')
    .match(/'[^']*'|"[^"]*"|\S+/g)
    .map((word) => word.replace(/^(['"])(.*)\1$/, '$2'));
  const program = createProgram();
  let ran;
  for (const command of withDescendants(program)) {
    command.exitOverride().configureOutput({ writeErr() {} });
    if (command.commands.length === 0) command.action(() => (ran = pathOf(command)));
  }
  program.parse(words.slice(1), { from: 'user' });
  return ran;
}

const COMMANDS = withDescendants(createProgram()).filter(isListed);

test.each(COMMANDS.map((command) => [pathOf(command), command]))(
  'the help of %s has an example of it',
  (path, command) => {
    const [, example] = /\nExample:\n {2}(tidegate .*)/.exec(helpOf(command));
    expect(`${commandRunBy(example)} `).toMatch(new RegExp(`^${path} `));
  },
);

test.each(['tidegate tail --follow', 'tidegate post Readings', 'tidegate up --scale kafka=2'])(
  '%s would be no example',
  (line) => expect(() => commandRunBy(line)).toThrow(/^error: /),
);

const MANUAL = [
  'README.md',
  ...readdirSync('docs', { recursive: true }).flatMap((name) => (name.endsWith('.md') ? `docs/${name}` : [])),
];
const linesIn = (page) =>
  readFileSync(page, 'utf8')
    .replaceAll('\\\n', '')
    .match(/(?<=^(\$ |\w+=\S+ )?npx )tidegate .*/gm) ?? [];

test.each([...new Set(MANUAL.flatMap(linesIn))])('the manual can say %s', (line) =>
  expect(commandRunBy(line)).toMatch(/^tidegate \w/),
);

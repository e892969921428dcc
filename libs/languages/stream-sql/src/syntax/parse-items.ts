import { readExpression } from './parse-expression.js';
import type { Tokens } from './tokens.js';
import type { Item, Name } from './tree.js';

/** These words may be names, except where they begin a clause. */
const CLAUSE_STARTS = [
  ...['TIMESTAMP', 'PARTITION', 'GROUP', 'ORDER'].map((word) => [word, 'BY']),
  ...['INNER', 'LEFT', 'RIGHT', 'FULL', 'CROSS', 'OUTER', 'LIMIT'].map((word) => [word]),
  ['AFTER', 'MATCH'],
  ['CREATE', 'TABLE'],
];

export function readAlias(tokens: Tokens): Name | undefined {
  if (!tokens.skip('AS'))
    return tokens.seesName && !CLAUSE_STARTS.some((keys) => tokens.sees(...keys)) ? tokens.take() : undefined;
  return tokens.peek().kind === 'string' ? tokens.take() : tokens.name('a name');
}

export const readItems = (tokens: Tokens): Item[] =>
  tokens.separated(',', () => {
    if (!tokens.seesName || tokens.peek(1).key !== '=')
      return { value: readExpression(tokens), alias: readAlias(tokens) };
    const alias = tokens.take();
    tokens.expect('=');
    return { value: readExpression(tokens), alias };
  });

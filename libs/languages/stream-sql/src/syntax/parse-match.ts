import { readExpression, readExpressions } from './parse-expression.js';
import { readAlias, readItems } from './parse-items.js';
import type { Tokens } from './tokens.js';
import type { Match, Pattern } from './tree.js';

const QUANTIFIERS = new Map([
  ['*', { least: 0, most: Infinity }],
  ['+', { least: 1, most: Infinity }],
  ['?', { least: 0, most: 1 }],
]);

export function readMatch(tokens: Tokens): Match {
  const first = tokens.take();
  const match = tokens.inParentheses(() => {
    const readPartition = () => (tokens.skip('PARTITION', 'BY') ? readExpressions(tokens) : undefined);
    const partitionFirst = readPartition();
    tokens.expect('LIMIT');
    const limit = readExpression(tokens);
    const partitionBy = partitionFirst ?? readPartition() ?? [];
    tokens.expect('MEASURES');
    const measures = readItems(tokens);
    if (!tokens.skip('AFTER', 'MATCH', 'SKIP', 'TO', 'NEXT', 'ROW'))
      throw tokens.unexpected('AFTER MATCH SKIP TO NEXT ROW, the only way to skip');
    tokens.expect('PATTERN');
    const pattern = tokens.inParentheses(() => readChoice(tokens));
    tokens.expect('DEFINE');
    const definitions = tokens.separated(',', () => {
      const name = tokens.name('a variable');
      tokens.expect('AS');
      return { name, condition: readExpression(tokens) };
    });
    return { limit, partitionBy, measures, pattern, definitions };
  });
  return { ...match, span: tokens.since(first), alias: readAlias(tokens) };
}

function readChoice(tokens: Tokens): Pattern {
  const readSequence = (): Pattern => {
    const parts = [readRepeat(tokens)];
    while (!tokens.sees('|') && !tokens.sees(')')) parts.push(readRepeat(tokens));
    return { kind: 'sequence', parts };
  };
  return { kind: 'choice', parts: tokens.separated('|', readSequence) };
}

function readRepeat(tokens: Tokens): Pattern {
  const part: Pattern = tokens.sees('(')
    ? tokens.inParentheses(() => readChoice(tokens))
    : tokens.skip('.')
      ? { kind: 'any' }
      : { kind: 'variable', name: tokens.name('a variable') };
  const counts = QUANTIFIERS.get(tokens.peek().key);
  if (counts && tokens.take()) return { kind: 'repeat', part, ...counts };
  if (!tokens.skip('{')) return part;

  const readCount = () => {
    if (!/^\d+$/.test(tokens.peek().key)) throw tokens.unexpected('a whole number');
    return Number(tokens.take().text);
  };
  const least = tokens.sees(',') ? 0 : readCount();
  const most = !tokens.skip(',') ? least : tokens.sees('}') ? Infinity : readCount();
  if (most < least) throw tokens.refuse(`${most} is less than ${least}.`);
  tokens.expect('}');
  return { kind: 'repeat', part, least, most };
}

export { compileCondition, memberAt, type Evaluator } from './evaluate.js';
export {
  ARITHMETIC,
  comparableTypes,
  FUNCTIONS,
  NOT,
  numberIn,
  TYPE_TESTS,
  type Operation,
  type ScalarType,
} from './operations.js';
export { parseCondition, parseTwinQuery } from './parse-query.js';
export type { Constant, Item, Parsed, Path, Step, Term, TermOf, TwinQuery } from './tree.js';

import { areEqual } from '../values/compare.js';
import type { ScalarFunction } from './scalar-function.js';

export const NULL_FUNCTIONS: readonly ScalarFunction[] = [
  {
    name: 'NULLIF',
    arity: [2, 2],
    takesNull: true,
    call: ([a = null, b = null], { locale }) => (a !== null && b !== null && areEqual(a, b, locale) ? null : a),
  },
  { name: 'ISNULL', arity: [2, 2], takesNull: true, isOurs: true, call: ([a, b]) => a ?? b ?? null },
];

import { TEXT_LENGTH_MAX } from '../functions/arguments.js';

const DEPTH_MAX = 64;
export const SOURCE_FILE = 'source';
/** A request or reply ends once it is this long, so that a large batch or window fits in the memory. */
export const MESSAGE_LENGTH = 65_536;
/** A text up to this length needs no check of its own against the limit for a result. */
const SHORT_LENGTH = 1024;

/**
 * The driver and the host share a few numbers. To put a question, the driver writes it into the first and reads the clock,
 * which reaches the host many times sooner than a function of the library's does.
 */
export const Question = {
  /** The script wants to know the time. */
  None: 0,
  /** May the next call begin? The clock says 1 or 0. */
  NextCall: 1,
  /** The host is to fill the other numbers with random ones. */
  Random: 2,
} as const;
export const SHARED_NUMBERS = 9;

/**
 * Runs inside the sandbox, in each source's realm and before it, so it holds the built-ins as they were made.
 * Given the shared numbers, it gives the function that answers requests. See `messages.ts` for those.
 */
export const DRIVER = String.raw`(buffer) => {
  const { parse, stringify } = JSON, { keys, setPrototypeOf } = Object, { isArray } = Array, { apply } = Reflect, { isFinite } = Number;
  const { toString } = Object.prototype, { getTime } = Date.prototype, Moment = Date, globals = globalThis, run = eval;
  const { now } = Date, shared = new Float64Array(buffer);
  let main, instance, room, drawn = ${SHARED_NUMBERS};

  Math.random = () => {
    if (drawn === ${SHARED_NUMBERS}) {
      shared[0] = ${Question.Random};
      now();
      drawn = 1;
    }
    return shared[drawn++];
  };

  function spend(text) {
    if ((room -= text.length) < 0) throw 'a result longer than ${TEXT_LENGTH_MAX} characters';
    return text;
  }

  function write(value, depth) {
    const type = typeof value;
    if (type === 'number' && !isFinite(value)) throw 'the result ' + value + ', which SQL has no value for';
    if (type === 'string') return spend(stringify(value));
    if (type === 'number' || type === 'boolean' || value === null) return spend('' + value);
    if (value === undefined) return spend('null');
    const tag = apply(toString, value, []);
    if (tag === '[object Date]') return '{"ms":' + write(apply(getTime, value, [])) + '}';
    if (depth === ${DEPTH_MAX}) throw 'a result that holds itself, or is nested deeper than ${DEPTH_MAX} levels';
    let text = '';
    if (isArray(value)) {
      for (let i = 0; i < value.length; i++) text += (i ? ',' : '') + write(value[i], depth + 1);
      return spend('[') + text + spend(']');
    }
    if (tag !== '[object Object]') throw 'a result of type ' + tag.slice(8, -1) + ', which SQL has no value for';
    for (let i = 0, names = keys(value); i < names.length; i++)
      text += (i ? ',[' : '[') + write(names[i]) + ',' + write(value[names[i]], depth + 1) + ']';
    return spend('{"fields":[') + text + ']}';
  }

  function reviveDate(holder, path) {
    const last = path.length - 1;
    for (let i = 0; i < last; i++) holder = holder[path[i]];
    holder[path[last]] = new Moment(holder[path[last]]);
  }

  function describe(thrown) {
    try {
      const line = /\b${SOURCE_FILE}:(\d+)/.exec(thrown?.stack);
      const text = apply(toString, thrown, []) === '[object Object]' ? stringify(thrown) : String(thrown);
      return stringify(text.slice(0, 200) + (line ? ', on line ' + line[1] : ''));
    } catch {
      return '"A script threw an error"';
    }
  }

  const actions = {
    find(values) {
      const declared = keys(globals).filter((each) => typeof globals[each] === 'function');
      const named = declared.find((each) => each.toLowerCase() === values[0]) ?? declared[0];
      main = run('typeof main === "function" && main') || (named && globals[named]);
      if (!main) throw 'no function named main';
    },
    // The inputs and their times lie between two flags, which say if this is the first part, and if it is the last.
    aggregate(values) {
      if (values[0]) {
        drawn = ${SHARED_NUMBERS};
        instance = new main();
        for (const name of ['init', 'accumulate', 'computeResult'])
          if (typeof instance[name] !== 'function') throw 'an aggregate that does not set this.' + name;
        instance.init();
      }
      const last = values.length - 1;
      for (let i = 1; i < last; i += 2) instance.accumulate(values[i], new Moment(values[i + 1]));
      if (!values[last]) return;
      const finished = instance;
      instance = undefined;
      return finished.computeResult();
    },
  };

  // This loop runs for every row, so it keeps plain results for one call of stringify.
  function callEach(calls) {
    const callee = main, count = calls.length, cells = shared, plain = setPrototypeOf([], null);
    let others = '';
    for (let i = 0, length = 0; i < count && length < ${MESSAGE_LENGTH}; i++) {
      cells[0] = ${Question.NextCall};
      if (!now()) break;
      drawn = ${SHARED_NUMBERS};
      let other;
      try {
        const result = apply(callee, undefined, calls[i]);
        if (typeof result === 'number' && result - result === 0) {
          plain[i] = result;
          continue;
        }
        if (typeof result === 'string' && result.length < ${SHORT_LENGTH}) {
          plain[i] = result;
          length += result.length;
          continue;
        }
        room = ${TEXT_LENGTH_MAX};
        other = '"value":' + write(result, 0);
      } catch (thrown) {
        other = '"error":' + describe(thrown);
      }
      plain[i] = null;
      others += ',{"at":' + i + ',' + other + '}';
      length += other.length;
    }
    return '[' + stringify(plain) + others + ']';
  }

  return (text, thrown) => {
    const request = parse(text), action = request[0], values = request[1];
    for (let i = 2; i < request.length; i++) reviveDate(values, request[i]);
    if (action === 'call') return callEach(values);
    try {
      if (action === 'describe') throw thrown;
      const result = actions[action](values);
      room = ${TEXT_LENGTH_MAX};
      return '[[null],{"at":0,"value":' + write(result, 0) + '}]';
    } catch (thrown) {
      return '[[null],{"at":0,"error":' + describe(thrown) + '}]';
    }
  };
}`;

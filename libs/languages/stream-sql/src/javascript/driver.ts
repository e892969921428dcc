import { TEXT_LENGTH_MAX } from '../functions/arguments.js';

const DEPTH_MAX = 64;
export const SOURCE_FILE = 'source';

/**
 * Runs inside the sandbox, in each source's realm and before it, so it holds the built-ins as they were made.
 * Given the function behind `Math.random`, it gives the function that answers requests. See `messages.ts` for those.
 */
export const DRIVER = String.raw`(random) => {
  Math.random = random;
  const { parse, stringify } = JSON, { keys } = Object, { isArray } = Array, { apply } = Reflect, { isFinite } = Number;
  const { toString } = Object.prototype, { getTime } = Date.prototype, Moment = Date, globals = globalThis, run = eval;
  let main, instance, room;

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

  const actions = {
    find(values) {
      const declared = keys(globals).filter((name) => typeof globals[name] === 'function');
      const named = declared.find((name) => name.toLowerCase() === values[0]) ?? declared[0];
      main = run('typeof main === "function" && main') || (named && globals[named]);
      if (!main) throw 'no function named main';
    },
    call: (values) => apply(main, undefined, values),
    init() {
      instance = new main();
      for (const name of ['init', 'accumulate', 'computeResult'])
        if (typeof instance[name] !== 'function') throw 'an aggregate that does not set this.' + name;
      instance.init();
    },
    accumulate(values) {
      for (let i = 0; i < values.length; i += 2) instance.accumulate(values[i], new Moment(values[i + 1]));
    },
    computeResult() {
      const finished = instance;
      instance = undefined;
      return finished.computeResult();
    },
    describe(_, thrown) {
      const line = /\b${SOURCE_FILE}:(\d+)/.exec(thrown?.stack);
      const text = apply(toString, thrown, []) === '[object Object]' ? stringify(thrown) : String(thrown);
      return text.slice(0, 200) + (line ? ', on line ' + line[1] : '');
    },
  };

  return (text, thrown) => {
    const request = parse(text), values = request[1];
    for (let i = 2; i < request.length; i++) reviveDate(values, request[i]);
    const result = actions[request[0]](values, thrown);
    room = ${TEXT_LENGTH_MAX};
    return write(result, 0);
  };
}`;

import { compileCondition, parseCondition, type Path } from '#languages/hub-query';
import type { QueryLimits } from '#languages/syntax';
import { Message, systemGetter, type Getter } from '#streams/conditions';

export interface Condition {
  /** Gives its value for the record that the message shows. Only `true` is a match. */
  readonly on: (message: Message) => Getter;
  readonly readsTwin: boolean;
}

export function conditionOf(written: string, limits: QueryLimits): Condition {
  // IoT Hub takes an empty condition for true.
  const parsed = parseCondition(written.trim() ? written : 'true', limits);
  let readsTwin = false;

  const getterOf = (path: Path, message: Message): Getter => {
    const { root, isEscaped, steps, span } = path;
    const name = root.toLowerCase();
    if (isEscaped || !name.startsWith('$')) {
      if (steps.length > 0) {
        const remedy = 'Begin with $body or $twin, or put a name with a dot in [[double brackets]].';
        throw parsed.text.error(span, `The property "${root}" is text, and has no members. ${remedy}`);
      }
      // On IoT Hub's own events it is an application property.
      return name === 'iothub-message-schema' ? message.header(name) : message.property(name);
    }
    if (name !== '$twin') return systemGetter(path, message, parsed.text);
    readsTwin = true;
    return message.twin(steps);
  };
  const on = (message: Message) => compileCondition<void>(parsed, (path) => getterOf(path, message));
  // This finds its faults, and whether it names the twin.
  on(new Message(0));
  return { on, readsTwin };
}

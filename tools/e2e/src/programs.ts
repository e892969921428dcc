/** Answers an event that has `ask` with the number of its device's other events so far. */
export const COUNTER = `export default {
  processEvents(context, events) {
    for (const event of events) {
      const seen = context.state.get(event.deviceId) ?? 0;
      if (event.json().ask) context.sendCommand(event.deviceId, 'SEEN ' + seen);
      else context.state.set(event.deviceId, seen + 1);
    }
  },
};`;

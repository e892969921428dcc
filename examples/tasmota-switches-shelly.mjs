// A processor: a Tasmota thermometer switches a fan on a Shelly relay. docs/guide/firmware.md shows how to run it.
export default {
  processEvents(context, events) {
    const { sensor, relay, above = 24, below = 22 } = context.settings;
    for (const event of events) {
      // Tasmota's other topics carry plain words, such as "Online".
      if (event.deviceId !== sensor || !event.properties.topic?.endsWith('/SENSOR')) continue;
      // It names each reading after its chip, and sends null when one fails.
      const reading = Object.values(event.json()).find((chip) => typeof chip?.Temperature === 'number');
      const wanted = reading?.Temperature > above ? 'on' : reading?.Temperature < below ? 'off' : undefined;
      if (wanted)
        context.sendCommand(relay, wanted, { topic: `${relay}/command/switch:0`, key: 'fan', minGapSeconds: 600 });
    }
  },
};

const START_READING = 20;
const HOTTEST = 30;

/** Left alone, a simulated device's room can warm up by itself, until its fan brings it back down. */
export class SimulatedRoom {
  reading = START_READING;
  fanIsOn = false;

  constructor(private climbs: boolean) {}

  /** A person has taken over. */
  nudge(by: 1 | -1): void {
    this.climbs = false;
    this.reading += by;
  }

  obey(command: string): void {
    if (command === 'SWITCH-ON' || command === 'SWITCH-OFF') this.fanIsOn = command === 'SWITCH-ON';
  }

  tick(): void {
    if (!this.climbs) return;
    if (this.reading <= START_READING) this.fanIsOn = false;
    this.reading = this.fanIsOn ? this.reading - 1 : Math.min(HOTTEST, this.reading + 1);
  }
}

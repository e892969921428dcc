export { DEMO_DEVICE, DEMO_INTRODUCTION, hasOnlyDemoCommands, setUpDemo } from './demo.js';
export { followDemoAlarm } from './demo-alarm.js';
export { ensureDevice, SimulatedDevice, type Behaviour } from './device.js';
export { simulateFleet } from './fleet.js';
export { SimulatedRoom } from './room.js';

export { DEMO_DEVICE, DEMO_INTRODUCTION, hasOnlyDemoCommands, setUpDemo } from './demo.js';
export { followDemoAlarm } from './demo-alarm.js';
export { DEMO_DASHBOARD } from './demo-dashboard.js';
export { runDemoFreezers } from './demo-freezers.js';
export { ensureDevice, SimulatedDevice, type Behaviour } from './device.js';
export { simulateFleet } from './fleet.js';
export { SimulatedRoom } from './room.js';

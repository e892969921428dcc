export { DiskWatch } from './disk-watch.js';
export { Expiry } from './expiry.js';
export { HubMetrics } from './hub-metrics.js';
export { Overviews, type Consumer, type Overview, type Sink } from './overviews.js';

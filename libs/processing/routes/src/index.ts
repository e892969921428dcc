export { isRoute, type RouteView } from './route.js';
export { Routes } from './routes.js';
export { RunningRoutes } from './running-routes.js';
export { Trial, type TrialResult } from './trial.js';

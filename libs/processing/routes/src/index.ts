export { isRoute } from './route.js';
export { Routes } from './routes.js';
export { RunningRoutes } from './running-routes.js';
export { Trial } from './trial.js';

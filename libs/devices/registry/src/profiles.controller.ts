import { Controller } from '@nestjs/common';
import { PROFILE } from '#core/api';
import { ResourceController } from '#platform/resources/web';
import { Profiles } from './profiles.js';

@Controller(PROFILE.path)
export class ProfilesController extends ResourceController(PROFILE, Profiles, {
  create: 'Create a topic profile, for firmware with topics of its own',
  list: 'The topic profiles of your own',
  get: 'A topic profile',
  update: "Replace a profile's filters, for all its devices",
  delete: 'Delete a profile that no device has',
}) {}

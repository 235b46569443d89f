import {
  limitsSettings,
  logSettings,
  servicesSettings,
  urlSettings,
  type Section,
  type ServiceDefinition,
} from '#service';
import { devSettings } from '../dev/settings.ts';
import { SERVICES } from '../dev/topology.ts';
import { fieldTable } from './fields.ts';

export async function configurationPage(): Promise<string[]> {
  const services = await Promise.all(
    SERVICES.map(async (name) => (await import(`#apps/${name}`)).service as ServiceDefinition),
  );
  const shared: Section[] = [urlSettings, servicesSettings, limitsSettings, logSettings];
  const sections = new Set([...shared, ...services.flatMap(({ settings = [] }) => settings), devSettings]);
  return [
    '# Configuration',
    'Every service reads `mcpbus.config.yaml` as it starts. `mcpbus dev` generates one, and adds to it the one in your ' +
      'folder: lists are joined and other values replaced, except `url` and `services`, which are its own.',
    ...[...sections].flatMap(({ key, schema }) => [`## ${key}`, fieldTable(schema, { at: key })]),
  ];
}

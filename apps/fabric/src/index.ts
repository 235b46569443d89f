import { createFabric } from '#fabric';
import type { ServiceDefinition } from '#service';

/** The fabric of a domain that has no handlers of its own. */
export const service: ServiceDefinition = createFabric();

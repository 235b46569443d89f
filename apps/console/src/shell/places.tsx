import type { DescMethod } from '@bufbuild/protobuf';
import {
  type Icon,
  IconActivity,
  IconAlertTriangle,
  IconBooks,
  IconChecklist,
  IconCoins,
  IconFlask,
  IconGitPullRequest,
  IconKey,
  IconListSearch,
  IconRobot,
  IconRoute,
  IconUserCheck,
} from '@tabler/icons-react';
import type { ComponentType } from 'react';
import { ApprovalService } from '#proto/ledger/v1/approvals';
import { AuditService } from '#proto/ledger/v1/audit';
import { CallService } from '#proto/ledger/v1/calls';
import { ReportService, ReviewService } from '#proto/ledger/v1/reports';
import { JourneyService } from '#proto/orchestrator/v1/orchestrator';
import { AccessService, PlaygroundService } from '#proto/pdp/v1/access';
import { ChangeService } from '#proto/registry/v1/changes';
import { DirectoryService } from '#proto/registry/v1/directory';
import { ClientPage } from '../access/client.tsx';
import { Clients } from '../access/clients.tsx';
import { WhoCan } from '../access/who-can.tsx';
import { ApprovalPage } from '../approvals/approval.tsx';
import { Approvals } from '../approvals/approvals.tsx';
import { Audit } from '../audit/audit.tsx';
import { CallPage } from '../audit/call.tsx';
import { TracePage } from '../audit/trace.tsx';
import { BackendPage } from '../catalog/backend.tsx';
import { CapabilityPage } from '../catalog/capability.tsx';
import { Catalog } from '../catalog/catalog.tsx';
import { ChangePage } from '../changes/change.tsx';
import { Changes } from '../changes/changes.tsx';
import { JourneyPage } from '../journeys/journey.tsx';
import { Journeys } from '../journeys/journeys.tsx';
import { Playground } from '../playground/playground.tsx';
import { Anomalies } from '../reports/anomalies.tsx';
import { EntitlementPage } from '../reports/entitlement.tsx';
import { Entitlements } from '../reports/entitlements.tsx';
import { Usage } from '../reports/usage.tsx';
import { Overview } from '../traffic/overview.tsx';

export interface Place {
  path: string;
  label: string;
  icon: Icon;
  page: ComponentType;
  /** It is in the menu of whoever may call one of these. */
  needs: DescMethod[];
  /** The pages of single things that it lists, by the path before the thing's id. */
  details?: Record<string, ComponentType<{ id: string }>>;
}

export const MENU: Record<string, Place[]> = {
  Today: [
    {
      path: '/overview',
      label: 'Overview',
      icon: IconActivity,
      page: Overview,
      needs: [ReportService.method.getOverview],
    },
    {
      path: '/approvals',
      label: 'Approvals',
      icon: IconUserCheck,
      page: Approvals,
      needs: [ApprovalService.method.list, CallService.method.list],
      details: { '/approvals': ApprovalPage },
    },
    {
      path: '/changes',
      label: 'Changes',
      icon: IconGitPullRequest,
      page: Changes,
      needs: [ChangeService.method.listChanges],
      details: { '/changes': ChangePage },
    },
    {
      path: '/anomalies',
      label: 'Anomalies',
      icon: IconAlertTriangle,
      page: Anomalies,
      needs: [ReportService.method.listAnomalies],
    },
  ],
  Access: [
    {
      path: '/catalog',
      label: 'Catalog',
      icon: IconBooks,
      page: Catalog,
      needs: [DirectoryService.method.listCapabilities],
      details: { '/catalog': CapabilityPage, '/backends': BackendPage },
    },
    {
      path: '/clients',
      label: 'Clients',
      icon: IconRobot,
      page: Clients,
      needs: [AccessService.method.listClients],
      details: { '/clients': ClientPage },
    },
    { path: '/who-can', label: 'Who can', icon: IconKey, page: WhoCan, needs: [AccessService.method.whoCan] },
    {
      path: '/entitlements',
      label: 'Entitlement review',
      icon: IconChecklist,
      page: Entitlements,
      needs: [ReviewService.method.listEntitlements],
      details: { '/entitlements': EntitlementPage },
    },
    {
      path: '/playground',
      label: 'Playground',
      icon: IconFlask,
      page: Playground,
      needs: [PlaygroundService.method.showView],
    },
  ],
  History: [
    {
      path: '/audit',
      label: 'Audit',
      icon: IconListSearch,
      page: Audit,
      needs: [AuditService.method.query],
      details: { '/calls': CallPage, '/traces': TracePage },
    },
    {
      path: '/journeys',
      label: 'Journeys',
      icon: IconRoute,
      page: Journeys,
      needs: [JourneyService.method.list],
      details: { '/journeys': JourneyPage },
    },
    { path: '/usage', label: 'Usage', icon: IconCoins, page: Usage, needs: [ReportService.method.getUsage] },
  ],
};

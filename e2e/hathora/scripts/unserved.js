// The operations that answer 501: what each area's message must name, and arguments that the SDK accepts.
import { authConfiguration, region, settings } from "./studio.js";

const app = { appName: "old", authConfiguration };
const tarball = { file: { fileName: "game.tgz", content: new Uint8Array(1) } };
const auth = { playerAuth: "token" };
const invite = { userEmail: "ada@example.com", scopes: "admin" };
const shape = "cpu-4-16";
const fleet = { name: "fleet", nodeShape: shape, nodeShapeId: shape, autoscalerConfig: { scaleUpThreshold: 80 } };
const fleetId = "fleet";
const org = "org";

export const unserved = {
  appsV1: {
    instead: /appsV2/,
    calls: {
      getAppsV1Deprecated: [],
      createAppV1Deprecated: [app],
      updateAppV1Deprecated: [app],
      getAppInfoV1Deprecated: [],
      deleteAppV1Deprecated: [],
    },
  },
  authV1: { instead: /sign a player token/, calls: { loginGoogle: [{ idToken: "token" }] } },
  billingV1: {
    instead: /hosting provider/,
    calls: {
      getBalance: [],
      getUpcomingInvoiceItems: [],
      getUpcomingInvoiceTotal: [],
      getPaymentMethod: [],
      initStripeCustomerPortalUrl: [{ returnUrl: "https://example.com" }],
      getInvoices: [],
    },
  },
  buildsV1: {
    instead: /buildsV3/,
    calls: {
      getBuildsDeprecated: [],
      getBuildInfoDeprecated: [1],
      createBuildDeprecated: [{}],
      deleteBuildDeprecated: [1],
      runBuildDeprecated: [1, tarball],
    },
  },
  buildsV2: {
    instead: /buildsV3/,
    calls: {
      getBuildsV2Deprecated: [],
      getBuildInfoV2Deprecated: [1],
      createBuildV2Deprecated: [{}],
      createBuildWithUploadUrlV2Deprecated: [{}],
      createWithMultipartUploadsV2Deprecated: [{ buildSizeInBytes: 1 }],
      deleteBuildV2Deprecated: [1],
      runBuildV2Deprecated: [1, tarball],
    },
  },
  deploymentsV1: {
    instead: /deploymentsV3/,
    calls: {
      getDeploymentsV1Deprecated: [],
      getLatestDeploymentV1Deprecated: [],
      getDeploymentInfoV1Deprecated: [1],
      createDeploymentV1Deprecated: [1, { ...settings, planName: "tiny" }],
    },
  },
  deploymentsV2: {
    instead: /deploymentsV3/,
    calls: {
      getDeploymentsV2Deprecated: [],
      getLatestDeploymentV2Deprecated: [],
      getDeploymentInfoV2Deprecated: [1],
      createDeploymentV2Deprecated: [1, settings],
    },
  },
  fleetsV1: {
    instead: /usher (agent|machines)/,
    calls: {
      getFleetsDeprecated: [],
      createFleetDeprecated: [fleet],
      getFleetDeprecated: [fleetId],
      updateFleetDeprecated: [fleetId, fleet],
      getFleetRegionDeprecated: [fleetId, region],
      updateFleetRegionDeprecated: [fleetId, region, { cloudMinVcpus: 1 }],
      getFleetMetricsDeprecated: [{ fleetId }],
      getFleetRegionMetricsDeprecated: [{ fleetId, region }],
    },
  },
  fleetsV2: {
    instead: /usher (agent|machines)/,
    calls: {
      getNodeShapes: [],
      getFleets: [],
      createFleet: [fleet],
      getFleet: [fleetId],
      updateFleet: [fleetId, fleet],
      getFleetRegion: [fleetId, region],
      deprecatedUpdateFleetRegionV2: [fleetId, region, { cloudMinVcpus: 1 }],
      updateFleetRegion: [fleetId, region, { nodeBaseline: 1 }],
      getFleetMetrics: [{ fleetId }],
      getFleetRegionMetrics: [{ fleetId, region }],
    },
  },
  lobbiesV1: {
    instead: /lobbiesV3/,
    calls: {
      createPrivateLobbyDeprecated: [auth],
      createPublicLobbyDeprecated: [auth],
      listActivePublicLobbiesDeprecatedV1: [],
    },
  },
  managementV1: { instead: /usher keys/, calls: { sendVerificationEmail: [{ userId: "ada" }] } },
  metricsV1: { instead: /processesV3/, calls: { getMetricsDeprecated: [{ processId: "process" }] } },
  nodesV1: { instead: /usher (agent|machines)/, calls: { getNode: ["node"], listProvisionedNodes: [fleetId] } },
  organizationsV1: {
    instead: /usher keys/,
    calls: {
      getOrgs: [],
      getUserPendingInvites: [],
      getOrgMembers: [org],
      inviteUser: [org, invite],
      updateUserInvite: [org, invite],
      rescindInvite: [org, invite],
      getOrgPendingInvites: [org],
      acceptInvite: [org],
      rejectInvite: [org],
      getUsageLimits: [],
    },
  },
  processesV1: { instead: /processesV3/, calls: { getRunningProcesses: [], getStoppedProcesses: [] } },
  tokensV1: {
    instead: /usher keys/,
    calls: { getOrgTokens: [org], createOrgToken: [org, { name: "ci" }], revokeOrgToken: [org, "token"] },
  },
};

/**
 * The minor release of Kubernetes in which each feature gate changed, where 32 stands for 1.32 or earlier. The facts are
 * those of the `kube_features.go` and `known_features.go` files of each release.
 */

export const LAST_MINOR = 36;

/** Under 32 are only those that no other list has. */
export const ADDED: Map<string, number> = byName({
  32: `APIResponseCompression APIServerIdentity APIServingWithRoutine AllAlpha AllBeta AllowDNSOnlyNodeCSR
    AllowInsecureKubeletCertificateSigningRequests AllowUnsafeMalformedObjectDeletion CBORServingAndStorage
    CPUManagerPolicyAlphaOptions CPUManagerPolicyBetaOptions CSIVolumeHealth ClientsAllowCBOR ClientsPreferCBOR
    CloudControllerManagerWebhook ClusterTrustBundle ClusterTrustBundleProjection ComponentFlagz ComponentStatusz
    ConcurrentWatchObjectDecode ContainerCheckpoint ContextualLogging CoordinatedLeaderElection
    CrossNamespaceVolumeDataSource CustomCPUCFSQuotaPeriod DRAResourceClaimDeviceStatus EventedPLEG GracefulNodeShutdown
    GracefulNodeShutdownBasedOnPodPriority HPAScaleToZero InPlacePodVerticalScalingExclusiveCPUs InformerResourceVersion
    KMSv1 KubeletCrashLoopBackOffMax KubeletInUserNamespace KubeletRegistrationGetOnExistsOnly KubeletSeparateDiskGC
    LocalStorageCapacityIsolationFSQuotaMonitoring LoggingAlphaOptions LoggingBetaOptions
    MatchLabelKeysInPodTopologySpread MaxUnavailableStatefulSet MemoryQoS MutatingAdmissionPolicy OpenAPIEnums
    PodAndContainerStatsFromCRI PodDeletionCost PodLevelResources PodLogsQuerySplitStreams
    PodReadyToStartContainersCondition PortForwardWebsockets QOSReserved ReloadKubeletServerCertificateFile
    RemoteRequestHeaderUID ResourceHealthStatus RotateKubeletServerCertificate RuntimeClassInImageCriApi SELinuxMount
    SchedulerAsyncPreemption ServiceAccountNodeAudienceRestriction StorageNamespaceIndex StorageVersionAPI
    StorageVersionHash StorageVersionMigrator TopologyManagerPolicyAlphaOptions TopologyManagerPolicyBetaOptions
    TranslateStreamCloseWebsocketRequests UnauthenticatedHTTP2DOSMitigation UnknownVersionInteroperabilityProxy
    WatchCacheInitializationPostStartHook WatchList WatchListClient WindowsCPUAndMemoryAffinity
    WindowsGracefulNodeShutdown WindowsHostNetwork`,
  33: `AggregatedDiscoveryRemoveBetaType AllowParsingUserUIDFromCertAuth ContainerStopSignals DRADeviceTaints
    DRAPartitionableDevices DRAPrioritizedList DeclarativeValidation DeclarativeValidationTakeover
    DeploymentReplicaSetTerminatingReplicas DisableCPUQuotaWithExclusiveCPUs GitRepoVolumeDriver
    HPAConfigurableTolerance InOrderInformers KubeletEnsureSecretPulledImages KubeletPSI
    KubeletServiceAccountTokenForCredentialProviders LegacySidecarContainers ListFromCacheSnapshot
    MutableCSINodeAllocatableCount PodObservedGenerationTracking PodTopologyLabelsAdmission
    PreferSameTrafficDistribution ReduceDefaultCrashLoopBackOffDecay SchedulerPopFromBackoffQ StorageCapacityScoring
    StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf StrictIPCIDRValidation`,
  34: `ClearingNominatedNodeNameAfterBinding ContainerRestartRules DRAConsumableCapacity DRADeviceBindingConditions
    DRAExtendedResource DRASchedulerFilterTimeout DetectCacheInconsistency EnvFiles HostnameOverride
    InPlacePodVerticalScalingExclusiveMemory KubeletPodResourcesListUseActivePods
    MatchLabelKeysInPodTopologySpreadSelectorMerge NominatedNodeNameForExpectation PodCertificateRequest
    PreventStaticPodAPIReferences ProbeHostPodSecurityStandards RelaxedServiceNameValidation SchedulerAsyncAPICalls
    SizeBasedListCostEstimate StatefulSetSemanticRevisionComparison StructuredAuthenticationConfigurationEgressSelector
    TokenRequestServiceAccountUIDValidation`,
  35: `AuthorizePodWebsocketUpgradeCreatePermission CRDObservedGenerationTracking CSIServiceAccountTokenSecrets
    ChangeContainerStatusOnKubeletRestart CloudControllerManagerWatchBasedRoutesReconciliation ConstrainedImpersonation
    DRADeviceTaintRules GangScheduling GenericWorkload InOrderInformersBatchProcess
    InPlacePodLevelResourcesVerticalScaling MutablePVNodeAffinity MutablePodResourcesForSuspendedJobs
    MutableSchedulingDirectivesForSuspendedJobs NodeDeclaredFeatures OpportunisticBatching
    RestartAllContainersOnContainerExits StructuredAuthenticationConfigurationJWKSMetrics
    TaintTolerationComparisonOperators UserNamespacesHostNetworkSupport VolumeLimitScaling`,
  36: `AllowServiceExternalIPs AtomicFIFO CRIListStreaming ClientsAllowCARotation ClientsAllowTLSCacheGC
    ControllerManagerReleaseLeaderElectionLockOnExit DRAListTypeAttributes DRANodeAllocatableResources
    DRAResourceClaimGranularStatusAuthorization DRAResourcePoolStatus DRAWorkloadResourceClaims
    DeclarativeValidationBeta ExtendWebSocketsToKubelet ImageVolumeWithDigest InPlacePodVerticalScalingInitContainers
    ManifestBasedAdmissionControlConfig NativeHistograms PLEGOnDemandRelist PersistentVolumeClaimUnusedSinceTime
    PodLevelResourceManagers PodsAPI ReloadKubeletClientCAFile ResourceHealthStatusMessage ServiceCIDRStatusFieldWiping
    ShardedListAndWatch StaleControllerConsistencyDaemonSet StaleControllerConsistencyJob
    StaleControllerConsistencyReplicaSet StaleControllerConsistencyStatefulSet TopologyAwareWorkloadScheduling
    UnlockWhileProcessingFIFO WorkloadAwarePreemption WorkloadWithJob`,
});

/** A component exits if one of these is turned off. */
export const LOCKED_ON: Map<string, number> = byName({
  32: `APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor AppArmorFields CPUManager
    ComponentSLIs CronJobsScheduledAnnotation CustomResourceFieldSelectors DevicePluginCDIDevices DisableCloudProviders
    DisableKubeletCloudCredentialProviders EfficientWatchResumption ElasticIndexedJob JobPodFailurePolicy
    KubeProxyDrainingTerminatingNodes LoadBalancerIPMode LogarithmicScaleDown MemoryManager
    PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime PodDisruptionConditions PodIndexLabel
    PodSchedulingReadiness RemainingItemCount RetryGenerateName ServiceAccountTokenJTI
    ServiceAccountTokenNodeBindingValidation ServiceAccountTokenPodNodeInfo SizeMemoryBackedVolumes
    StatefulSetAutoDeletePVC StatefulSetStartOrdinal StrictCostEnforcementForVAP StrictCostEnforcementForWebhooks
    StructuredAuthorizationConfiguration WatchBookmark`,
  33: `AnyVolumeDataSource BtreeWatchCache CPUManagerPolicyOptions CRDValidationRatcheting CSIMigrationPortworx
    HonorPVReclaimPolicy JobBackoffLimitPerIndex JobSuccessPolicy MatchLabelKeysInPodAffinity NFTablesProxyMode
    NodeInclusionPolicyInPodTopologySpread RecursiveReadOnlyMounts ServiceAccountTokenNodeBinding
    ServiceTrafficDistribution SidecarContainers TopologyAwareHints`,
  34: `APIServerTracing AnonymousAuthConfigurableEndpoints AuthorizeNodeWithSelectors AuthorizeWithSelectors
    ConsistentListFromCache JobPodReplacementPolicy KubeletCgroupDriverFromCRI KubeletTracing MultiCIDRServiceAllocator
    NodeSwap OrderedNamespaceDeletion PodLifecycleSleepAction PodLifecycleSleepActionAllowZero
    ProbeHostPodSecurityStandards RecoverVolumeExpansionFailure RelaxedDNSSearchValidation
    RelaxedEnvironmentVariableValidation ResilientWatchCacheInitialization SchedulerQueueingHints
    SeparateTaintEvictionController StreamingCollectionEncodingToJSON StreamingCollectionEncodingToProtobuf
    StructuredAuthenticationConfiguration WinDSR WinOverlay`,
  35: `AggregatedDiscoveryRemoveBetaType DisableAllocatorDualWrite DynamicResourceAllocation ExecProbeTimeout
    ImageMaximumGCAge InPlacePodVerticalScaling JobManagedBy PodObservedGenerationTracking PreferSameTrafficDistribution
    SupplementalGroupsPolicy SystemdWatchdog`,
  36: `CSIServiceAccountTokenSecrets DRAAdminAccess DeclarativeValidation DisableNodeKubeProxyVersion
    ExternalServiceAccountTokenSigner ImageVolume InOrderInformers KubeletFineGrainedAuthz KubeletPSI
    KubeletPodResourcesDynamicResources KubeletPodResourcesGet MutableCSINodeAllocatableCount NodeLogQuery ProcMountType
    SELinuxChangePolicy SELinuxMountReadWriteOncePod TopologyManagerPolicyOptions UserNamespacesSupport
    VolumeAttributesClass`,
});

/** A component exits if one of these is turned on. */
export const LOCKED_OFF: Map<string, number> = byName({
  32: `AllowServiceLBStatusOnNonLB`,
  33: `WatchFromStorageWithoutResourceVersion`,
  35: `AllowOverwriteTerminationGracePeriodSeconds`,
  36: `GitRepoVolumeDriver SeparateCacheWatchRPC`,
});

/** Removed by 1.32 because the feature had become permanent. */
const GRADUATED = `APIPriorityAndFairness CSIMigration CSIMigrationAWS CSINodeExpandSecret CloudDualStackNodeIPs
  ConsistentHTTPGetHandlers CronJobTimeZone CustomResourceValidationExpressions DevicePlugins EphemeralContainers
  ExpandCSIVolumes ExpandInUsePersistentVolumes ExpandPersistentVolumes HPAContainerMetrics IPv6DualStack
  JobReadyPods KMSv2 KMSv2KDF KubeletCredentialProviders LegacyServiceAccountTokenCleanUp
  MinDomainsInPodTopologySpread NewVolumeManagerReconstruction NodeOutOfServiceVolumeDetach PodHostIPs PodPriority
  PodSecurity ReadWriteOncePod RemoveSelfLink SeccompDefault ServerSideApply ServerSideFieldValidation
  ServiceAccountIssuerDiscovery ServiceNodePortStaticSubrange StableLoadBalancerNodeSet TTLAfterFinished
  ValidatingAdmissionPolicy VolumeSnapshotDataSource ZeroLimitedNominalConcurrencyShares`;

/** A component exits if one of these is named at all. */
export const REMOVED: Map<string, number> = byName({
  32: `${GRADUATED}
    CSIMigrationRBD DRAControlPlaneController DefaultHostNetworkHostPortsInPodTemplates DynamicKubeletConfig
    ExperimentalCriticalPodAnnotation InTreePluginAWSUnregister InTreePluginAzureDiskUnregister
    InTreePluginAzureFileUnregister InTreePluginGCEUnregister InTreePluginOpenStackUnregister
    InTreePluginRBDUnregister InTreePluginvSphereUnregister SkipReadOnlyValidationGCE`,
  33: `APIListChunking AdmissionWebhookMatchConditions AggregatedDiscoveryEndpoint AppArmor AppArmorFields CPUManager
    DisableCloudProviders DisableKubeletCloudCredentialProviders EfficientWatchResumption JobPodFailurePolicy
    KubeProxyDrainingTerminatingNodes PDBUnhealthyPodEvictionPolicy PersistentVolumeLastPhaseTransitionTime
    RemainingItemCount VolumeCapacityPriority WatchBookmark`,
  34: `DevicePluginCDIDevices ElasticIndexedJob LegacySidecarContainers PodDisruptionConditions
    StatefulSetStartOrdinal`,
  35: `AllowServiceLBStatusOnNonLB ComponentSLIs CronJobsScheduledAnnotation LoadBalancerIPMode PodIndexLabel
    ProbeHostPodSecurityStandards SizeMemoryBackedVolumes StatefulSetAutoDeletePVC StrictCostEnforcementForVAP
    StrictCostEnforcementForWebhooks UserNamespacesPodSecurityStandards`,
  36: `CSIMigrationPortworx HonorPVReclaimPolicy InPlacePodVerticalScalingAllocatedStatus InTreePluginPortworxUnregister
    MemoryManager ServiceTrafficDistribution StructuredAuthorizationConfiguration TopologyAwareHints
    WatchFromStorageWithoutResourceVersion`,
});

/** Such a setting asks for what every release does anyway, and so can be left out. */
export function isPermanentlyOn(name: string, value: boolean | string): boolean {
  return String(value) === 'true' && GRADUATED.split(/\s+/).includes(name);
}

/** The section as a component can take it. */
export function dropPermanentGates<T extends { featureGates?: Record<string, boolean | string> }>(section: T): T {
  const gates = Object.entries(section.featureGates ?? {});
  const kept = gates.filter(([name, value]) => !isPermanentlyOn(name, value));
  return kept.length === gates.length ? section : { ...section, featureGates: Object.fromEntries(kept) };
}

function byName(releases: Record<number, string>): Map<string, number> {
  return new Map(
    Object.entries(releases).flatMap(([minor, names]) => names.split(/\s+/).map((name) => [name, Number(minor)])),
  );
}

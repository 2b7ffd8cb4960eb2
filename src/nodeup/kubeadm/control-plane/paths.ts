export const KUBERNETES = '/etc/kubernetes';
export const PKI = `${KUBERNETES}/pki`;
export const MANIFESTS = `${KUBERNETES}/manifests`;

/** The agent's credentials: the one user who needs no role binding. */
export const OWN_KUBECONFIG = `${KUBERNETES}/super-admin.conf`;

/** kubeadm's input, and other working files. */
export const WORK = '/var/lib/kwarm/control-plane';

export const PATCHES = `${WORK}/patches`;

/** The API server's AuthenticationConfiguration. */
export const AUTHENTICATION = `${WORK}/authentication.yaml`;

/** The API server's EncryptionConfiguration, in a folder that kubeadm mounts for it. */
export const ENCRYPTION = `${PKI}/encryption.json`;

/** etcd's /etc/hosts. */
export const PEER_HOSTS = `${WORK}/etcd-hosts`;

export { ETCD_DATA_FOLDER as CURRENT, ETCD_VOLUME as VOLUME } from '../../../api/formats/etcd-volume.js';

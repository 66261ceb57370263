//! A real API server and its etcd, which listen on loopback until the `Cluster` is dropped.

use std::net::TcpListener;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use crate::support::{CommandOutput, TestDirectory};
use crate::tools::{HELM_HOME, locate_kubectl, locate_tool};

#[derive(Debug)]
pub struct Cluster {
    servers: [Child; 2],
    state_directory: TestDirectory,
}

impl Cluster {
    pub fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [client_port, peer_port, api_port] =
            listeners.map(|listener| listener.local_addr().unwrap().port());
        let kubeconfig = format!(
            "apiVersion: v1\nkind: Config\ncurrent-context: test\n\
             clusters: [{{name: test, cluster: {{server: 'https://127.0.0.1:{api_port}', insecure-skip-tls-verify: true}}}}]\n\
             users: [{{name: test, user: {{token: test}}}}]\n\
             contexts: [{{name: test, context: {{cluster: test, user: test}}}}]\n"
        );
        let state_directory = TestDirectory::from_files(&[
            ("kubeconfig", &kubeconfig),
            ("tokens", "test,test,test,system:masters\n"),
        ]);
        state_directory.set_mode("kubeconfig", 0o600);
        state_directory.run_shell(&[], "openssl genrsa -out key 2048").assert_success();
        let spawn_server = |program: PathBuf, arguments: String| {
            let mut command = Command::new(program);
            command
                .args(arguments.split_whitespace())
                .current_dir(state_directory.resolve_path(""));
            command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
        };
        let (client_url, peer_url) =
            (format!("http://127.0.0.1:{client_port}"), format!("http://127.0.0.1:{peer_port}"));
        let etcd_arguments = format!(
            "--data-dir etcd --listen-client-urls {client_url} --advertise-client-urls {client_url} --listen-peer-urls {peer_url} \
             --initial-advertise-peer-urls {peer_url} --initial-cluster default={peer_url}"
        );
        let api_server_arguments = format!(
            "--etcd-servers {client_url} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {api_port} \
             --endpoint-reconciler-type none --cert-dir certs --token-auth-file tokens --service-account-issuer test \
             --service-account-key-file key --service-account-signing-key-file key --service-cluster-ip-range 127.1.0.0/24"
        );
        let servers = [
            spawn_server(locate_tool("etcd-3.4").join("etcd"), etcd_arguments),
            spawn_server(
                locate_tool("kubernetes-server-1.34").join("kube-apiserver"),
                api_server_arguments,
            ),
        ];
        let cluster = Self { servers, state_directory };
        let wait_script = "for attempt in $(seq 240); do kubectl get namespace default && exit; sleep 0.5; done; exit 1";
        cluster.run_shell(&cluster.state_directory, &[], wait_script).assert_success();
        cluster
    }

    /// Runs `script` in `working_directory`, with `KUBECONFIG` set for this cluster. kubectl 1.34
    /// follows `tools` on `PATH`.
    pub fn run_shell(
        &self,
        working_directory: &TestDirectory,
        tools: &[PathBuf],
        script: &str,
    ) -> CommandOutput {
        let (kubeconfig, cache) = (
            self.state_directory.resolve_path("kubeconfig"),
            self.state_directory.resolve_path("cache"),
        );
        let setup = format!(
            "export KUBECONFIG='{}' KUBECACHEDIR='{}'; {HELM_HOME}",
            kubeconfig.display(),
            cache.display()
        );
        working_directory
            .run_shell(&[tools, &[locate_kubectl("1.34")]].concat(), &format!("{setup}\n{script}"))
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for server in &mut self.servers {
            let _ = server.kill().and_then(|()| server.wait());
        }
    }
}

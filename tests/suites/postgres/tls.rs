//! `sslmode` and certificates, which are made with `openssl` as PostgreSQL's manual shows.

use std::fs::Permissions;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::process::Command;

use tidemark_tests::{Output, Process, Scratch};

use super::Private;

const ENCRYPTED: &str = "encrypted: yes";
const PLAIN: &str = "encrypted: no";

fn openssl(project: &Scratch, arguments: &str) {
    Process::spawn(Command::new("openssl").args(arguments.split(' ')).current_dir(project.root()))
        .wait()
        .succeeds();
}

/// `name.crt` and `name.key`. Without an `issuer` it signs itself. Without a `host` it has no
/// extensions, and so OpenSSL before 3.2 makes it X.509 version 1.
fn certify(project: &Scratch, name: &str, issuer: Option<&str>, host: Option<&str>) {
    let request = format!(
        "req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} -keyout {name}.key"
    );
    let extension = host.map(|host| format!("subjectAltName=IP:{host}"));
    let Some(issuer) = issuer else {
        let extension = extension.map_or_default(|text| format!(" -addext {text}"));
        return openssl(project, &format!("{request} -x509 -out {name}.crt{extension}"));
    };
    openssl(project, &format!("{request} -out {name}.csr"));
    let extension =
        extension.inspect(|text| project.write("extension", text)).map_or("", |_| " -extfile extension");
    let signer = format!("-CA {issuer}.crt -CAkey {issuer}.key -CAcreateserial");
    openssl(project, &format!("x509 -req -in {name}.csr {signer} -out {name}.crt{extension}"));
}

impl Private {
    fn install(&self, name: &str, content: &str) {
        let (folder, path) = (self.data_folder(), self.data_folder().join(name));
        let owner = fs_err::metadata(folder).unwrap();
        fs_err::write(&path, content).unwrap();
        fs_err::set_permissions(&path, Permissions::from_mode(0o600)).unwrap();
        fs_err::os::unix::fs::chown(&path, Some(owner.uid()), Some(owner.gid())).unwrap();
    }

    /// Shows the certificate `name`, and lets `builder` in by `rule`.
    fn serve_tls(&mut self, name: &str, rule: &str) {
        for (from, to) in [(name, "server"), ("authority", "root")] {
            self.install(&format!("{to}.crt"), &self.project.read(&format!("{from}.crt")));
        }
        self.install("server.key", &self.project.read(&format!("{name}.key")));
        self.install("pg_hba.conf", &format!("host all postgres all scram-sha-256\n{rule}\n"));
        self.configure(&["ssl = on", "ssl_ca_file = 'root.crt'"]);
    }

    /// `keys` are added to the profile. The project's folder is the home folder.
    fn debug(&self, keys: &[&str], variables: &[(&str, &str)]) -> Output {
        let (project, lines) =
            (&self.project, ["schema: dev"].iter().chain(keys).copied().collect::<Vec<_>>());
        let profile = project.read("profiles.yml");
        project.write("profiles.yml", profile.replace("schema: dev", &lines.join("\n      ")));
        let mut command = project.command("debug");
        let output =
            Process::spawn(command.env("HOME", project.root()).envs(variables.iter().copied())).wait();
        project.write("profiles.yml", profile);
        output
    }
}

#[test]
fn a_server_is_trusted_as_far_as_the_mode_says() {
    let mut server = Private::new(&[]);
    server.debug(&[], &[]).says(PLAIN);
    server.debug(&["sslmode: require"], &[]).exits(1).says("does not offer TLS");
    server.debug(&[], &[("PGSSLMODE", "verify_full")]).exits(1).says("no sslmode `verify_full`");

    certify(&server.project, "authority", None, None);
    certify(&server.project, "own", None, Some("127.0.0.1"));
    certify(&server.project, "misnamed", Some("authority"), Some("127.0.0.2"));
    server.serve_tls("misnamed", "host all builder all scram-sha-256");
    server.debug(&[], &[]).says(ENCRYPTED);
    server.debug(&["sslmode: allow"], &[]).says(PLAIN);
    server.debug(&["sslmode: verify-ca", "sslrootcert: authority.crt"], &[]).says(ENCRYPTED);
    server
        .debug(&["sslmode: verify-full", "sslrootcert: authority.crt"], &[])
        .exits(1)
        .says("not valid for name");
    server.debug(&["sslmode: verify-ca", "sslrootcert: gone.crt"], &[]).exits(1).says("gone.crt");
    let machine_trusts = [("SSL_CERT_FILE", "authority.crt")];
    server
        .debug(&["sslmode: verify-ca", "sslrootcert: own.crt"], &machine_trusts)
        .exits(1)
        .says("UnknownIssuer");
    server.debug(&["sslrootcert: system"], &machine_trusts).exits(1).says("not valid for name");
    server
        .debug(&[], &[("PGSSLMODE", "require"), ("PGSSLROOTCERT", "own.crt")])
        .exits(1)
        .says("UnknownIssuer");

    server.serve_tls("own", "hostssl all builder all scram-sha-256");
    server.debug(&["sslmode: verify-full", "sslrootcert: own.crt"], &[]).says(ENCRYPTED);
    server.debug(&["sslrootcert: system"], &[("SSL_CERT_FILE", "own.crt")]).says(ENCRYPTED);
    server.debug(&["sslmode: allow"], &[]).says(ENCRYPTED);
    server.debug(&["sslmode: disable"], &[]).exits(1).says("pg_hba.conf");
    server.project.write(".postgresql/root.crt", server.project.read("authority.crt"));
    server.debug(&["sslmode: require"], &[]).exits(1).says("certificate");

    server.serve_tls("own", "hostnossl all builder all scram-sha-256");
    server.debug(&[], &[]).says(PLAIN);
}

#[test]
fn a_client_certificate_logs_in_and_a_large_seed_passes_through() {
    let rows = (0..50_000).map(|n| format!("{n},row number {n}\n")).collect::<Vec<_>>().concat();
    let mut server = Private::new(&[("seeds/many.csv", &format!("n,label\n{rows}"))]);
    certify(&server.project, "authority", None, None);
    certify(&server.project, "old", Some("authority"), None);
    certify(&server.project, "builder", Some("authority"), None);
    server.serve_tls("old", "hostssl all builder all cert");
    server.debug(&[], &[]).exits(1).says("requires a valid client certificate");
    server.debug(&["sslmode: require", "sslcert: builder.crt", "sslkey: builder.key"], &[]).says(ENCRYPTED);
    server.debug(&["sslcert: builder.crt", "sslkey: builder.crt"], &[]).exits(1).says("no private key");
    certify(&server.project, "stranger", None, None);
    server.debug(&["sslcert: stranger.crt", "sslkey: stranger.key"], &[]).exits(1).says("UnknownCA");

    let project = &server.project;
    project.write(".postgresql/postgresql.crt", project.read("builder.crt"));
    project.write(".postgresql/postgresql.key", project.read("builder.key"));
    Process::spawn(project.command("seed").env("HOME", project.root())).wait().succeeds();
    assert_eq!(project.value("select count(*) from dev.many where label = 'row number ' || n"), 50_000);
}

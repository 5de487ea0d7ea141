//! A stand-in for the network between Tidemark and PostgreSQL, which can be cut.

use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

use tidemark_tests::Postgres;

pub struct Relay {
    /// The same server, reached through the relay.
    pub login: Postgres,
    streams: Arc<Mutex<Vec<TcpStream>>>,
}

impl Relay {
    pub fn to(server: &Postgres) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let login = Postgres {
            host: "127.0.0.1".into(),
            port: listener.local_addr().unwrap().port(),
            ..server.clone()
        };
        let relay = Self { login, streams: Arc::default() };
        let (streams, server) = (relay.streams.clone(), server.clone());
        std::thread::spawn(move || {
            for near in listener.incoming().map(Result::unwrap) {
                let far = TcpStream::connect((&*server.host, server.port)).unwrap();
                forward(&near, &far);
                forward(&far, &near);
                streams.lock().unwrap().extend([near, far]);
            }
        });
        relay
    }

    /// Ends every open connection without a word. New ones can still be made.
    pub fn cut(&self) {
        for stream in self.streams.lock().unwrap().drain(..) {
            drop(stream.shutdown(Shutdown::Both));
        }
    }
}

fn forward(from: &TcpStream, to: &TcpStream) {
    let (mut from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    to.set_nodelay(true).unwrap();
    std::thread::spawn(move || {
        drop(std::io::copy(&mut from, &mut to));
        drop(to.shutdown(Shutdown::Both));
    });
}

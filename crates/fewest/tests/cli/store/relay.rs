//! Stands between clients and a server: it counts their bytes, and keeps its port while the server comes and goes.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use super::server::Server;

#[derive(Clone, Copy, Debug, Default)]
pub struct Traffic {
    pub up: usize,
    pub down: usize,
}

/// Hears of bytes before they are passed on, and whether they go up to the server. They are dropped unless it agrees.
type Tap = dyn Fn(&[u8], bool) -> bool + Send + Sync;

pub struct Relay {
    address: String,
    traffic: Arc<Mutex<Traffic>>,
}

impl Relay {
    pub fn to(server: &Server) -> Relay {
        let address = server.address.clone();
        Relay::new(move || TcpStream::connect(&address).unwrap(), Arc::new(|_, _| true))
    }

    pub fn new(connect: impl Fn() -> TcpStream + Send + 'static, tap: Arc<Tap>) -> Relay {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let (address, traffic) = (listener.local_addr().unwrap().to_string(), Arc::<Mutex<Traffic>>::default());
        let counted = traffic.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = connect();
                for (from, to, is_up) in [(&client, &server, true), (&server, &client, false)] {
                    let (from, to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
                    let (tap, counted) = (tap.clone(), counted.clone());
                    thread::spawn(move || pass_on(from, to, is_up, &*tap, &counted));
                }
            }
        });
        Relay { address, traffic }
    }

    pub fn url(&self, name: &str) -> String {
        format!("http://{}/{name}", self.address)
    }

    /// The bytes that pass during `work`.
    pub fn measure(&self, work: impl FnOnce()) -> Traffic {
        *self.traffic.lock().unwrap() = Traffic::default();
        work();
        *self.traffic.lock().unwrap()
    }
}

fn pass_on(mut from: TcpStream, mut to: TcpStream, is_up: bool, tap: &Tap, traffic: &Mutex<Traffic>) {
    let (_, mut buffer) = (to.set_nodelay(true), vec![0; 16 << 10]);
    while let Ok(count @ 1..) = from.read(&mut buffer) {
        let mut traffic = traffic.lock().unwrap();
        *if is_up { &mut traffic.up } else { &mut traffic.down } += count;
        drop(traffic);
        if !tap(&buffer[..count], is_up) || to.write_all(&buffer[..count]).is_err() {
            break;
        }
    }
    let _ = [from, to].map(|stream| stream.shutdown(Shutdown::Both));
}

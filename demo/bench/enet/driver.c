// One end of a trial on ENet, with default settings but for its timeout: driver near|far ADDRESS PORT LINKS RATE.
// It does the work and writes the events that workload.go describes.

#include <enet/enet.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MESSAGES, UPDATES, CHANNELS };
enum { UPDATE_SIZE = 30, MESSAGE_SIZE = 32, MESSAGE_EVERY = 499300, FLUSH_EVERY = 200000, PATIENCE_MS = 600000 };

// Times are Unix microseconds.
struct link {
  ENetPeer *peer;
  int64_t update_at, message_at, newest;
};

static int64_t now(void) {
  struct timespec t;
  clock_gettime(CLOCK_REALTIME, &t);
  return t.tv_sec * 1000000LL + t.tv_nsec / 1000;
}

static void report(char event, int64_t number) { printf("%c %lld %lld\n", event, (long long)now(), (long long)number); }

static void send_stamp(ENetPeer *peer, int channel, size_t size, int flags) {
  uint8_t data[MESSAGE_SIZE] = {0};
  int64_t sent_at = now();
  memcpy(data, &sent_at, sizeof sent_at);
  ENetPacket *packet = enet_packet_create(data, size, flags);
  if (enet_peer_send(peer, channel, packet) < 0) enet_packet_destroy(packet);
}

static void send_due(struct link *link, int rate) {
  if (now() >= link->update_at) {
    link->update_at += 1000000 / rate;
    send_stamp(link->peer, UPDATES, UPDATE_SIZE, ENET_PACKET_FLAG_UNSEQUENCED);
    report('s', 1);
  }
  if (now() >= link->message_at) {
    link->message_at += MESSAGE_EVERY;
    send_stamp(link->peer, MESSAGES, MESSAGE_SIZE, ENET_PACKET_FLAG_RELIABLE);
    report('m', 1);
  }
}

static void receive(struct link *links, const ENetEvent *event) {
  struct link *link = event->peer->data;
  int64_t sent_at;
  memcpy(&sent_at, event->packet->data, sizeof sent_at);
  enet_packet_destroy(event->packet);
  if (event->channelID == MESSAGES) {
    report('r', sent_at);
  } else if (sent_at > link->newest) {
    link->newest = sent_at;
    report('u', link - links);
  }
}

int main(int argc, char **argv) {
  ENetAddress address;
  if (argc != 6 || enet_initialize() != 0 || enet_address_set_host_ip(&address, argv[2]) != 0) return 2;
  address.port = atoi(argv[3]);
  int near = strcmp(argv[1], "near") == 0, wanted = atoi(argv[4]), rate = atoi(argv[5]), connected = 0;
  struct link *links = calloc(wanted, sizeof *links);
  ENetHost *host = enet_host_create(near ? &address : NULL, wanted, CHANNELS, 0, 0);
  if (!links || !host) return 1;
  for (int i = 0; !near && i < wanted; i++) enet_host_connect(host, &address, CHANNELS, 0);

  for (int64_t flush_at = 0;;) {
    ENetEvent event;
    // Servicing sends what is queued before it waits, so nothing is held back.
    switch (enet_host_service(host, &event, 1) > 0 ? event.type : ENET_EVENT_TYPE_NONE) {
    case ENET_EVENT_TYPE_CONNECT:
      if (connected == wanted) break;
      links[connected] = (struct link){event.peer, now() + connected * 1300, now() + connected * 41000, 0};
      // By default ENet gives up on some links at 20% loss, which would leave it no figure to beat.
      enet_peer_timeout(event.peer, 0, PATIENCE_MS, PATIENCE_MS);
      event.peer->data = &links[connected];
      if (++connected == wanted) report('L', 0);
      break;
    case ENET_EVENT_TYPE_RECEIVE:
      receive(links, &event);
      break;
    case ENET_EVENT_TYPE_DISCONNECT:
      report('h', 0);
      break;
    case ENET_EVENT_TYPE_NONE:
      break;
    }
    for (int i = 0; i < connected; i++) send_due(&links[i], rate);
    if (now() >= flush_at) {
      flush_at = now() + FLUSH_EVERY;
      fflush(stdout);
    }
  }
}

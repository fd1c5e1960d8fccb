# yaml-language-server: $schema=../schema.json
title: Flickr photo search
note: Only for queries, which give the text to look for and your API key.
url: https://api.flickr.com/services/rest/
query:
  method: flickr.photos.search
  api_key: "{{ api_key }}"
  text: "{{ text }}"
  format: json
  nojsoncallback: 1
params: {text: null, api_key: null}
format: json
rows: photos.photo
fields:
  id: id
  owner: owner
  secret: secret
  server: server
  farm: farm
  title: [title, id]
  ispublic: ispublic
  isfriend: isfriend
  isfamily: isfamily
  url: {template: "https://www.flickr.com/photos/{{ owner }}/{{ id }}/"}
row_name: photo
